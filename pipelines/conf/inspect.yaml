# Every setting is described in docs/inspect.md, and has its type in pipelines/inspect.py.
defaults:
  - inspect_schema
  - network: tunis
  - timing: default
  - _self_

hydra:
  help:
    template: |
      Show a network's lights, their phases, and where their own programs break the safety rules:
        python -m pipelines.inspect network=custom network.path=FILE

      network is tunis, grid3x3, monaco or custom, and timing is default or resco. The settings:

      $CONFIG
