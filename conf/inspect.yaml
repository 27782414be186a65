# python -m pipelines.inspect, described in docs/inspect.md.
defaults:
  - network: tunis
  - timing: default
  - _self_

hydra:
  help:
    header: |
      Show a network's lights, their phases, and where their own programs break the safety rules:
        python -m pipelines.inspect network=custom network.path=FILE

# Defaults of pipelines.inspect.InspectSettings, copied by scripts/refresh_conf.py:
out: outputs  # Where the page goes
