# Every setting is described in docs/learning.md, and has its type in trafficlab/rl/settings.py.
defaults:
  - train_schema
  - scenario: normal
  - network: tunis
  - demand: medium
  - timing: default
  - _self_

hydra:
  help:
    header: |
      Train one policy for all lights, for example:
        python -m pipelines.train network=tunis
