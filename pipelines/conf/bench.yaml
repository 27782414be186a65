# Every setting is described in docs/sweeps.md, and has its type in pipelines/settings.py.
defaults:
  - bench_schema
  - controller: mp
  - scenario: normal
  - network: tunis
  - demand: medium
  - llm: auto
  - timing: default
  - _self_
  - experiment: null
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null
  help:
    header: |
      Run one episode for every combination of the values given, for example:
        python -m pipelines.bench -m controller=mp,single,team scenario=normal,emergency,incident seed=0,1,2
