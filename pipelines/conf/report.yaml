# Every setting is described in docs/report.md, and has its type in pipelines/report.py.
defaults:
  - report_schema
  - _self_

hydra:
  help:
    template: |
      Write out/report/index.html, with its tables, figures and comparison.csv:
        python -m pipelines.report out=DIR

      out=DIR        The folder of a sweep. By default outputs.
      baseline=NAME  The controller that the others are compared with. By default mp.
      view=RUN       Build the viewer of a run: its folder's name, a pattern such as '*team*', all or none.
