# python -m pipelines.bench, described in docs/sweeps.md.
defaults:
  - controller: mp
  - world
  - llm: auto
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

# Defaults of trafficlab.sweep.settings.SweepSettings, copied by scripts/refresh_conf.py:
repeat: 0  # Another number asks the model afresh on the same traffic
hang_s: 60.0  # An episode that makes no progress for this long is stopped
variants: []  # Sets of overrides, as in experiment/ablation.yaml
co2: false  # Whether to run SUMO's emission model, which takes time, for the column co2_g
