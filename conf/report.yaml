# python -m pipelines.report, described in docs/report.md.

hydra:
  help:
    header: |
      Write out/report/index.html, with its tables, figures, comparison.csv and junctions.csv:
        python -m pipelines.report out=DIR

      out=DIR        The folder of a sweep. By default outputs.
      baseline=NAME  The controller that the others are compared with. By default mp.
      metrics=[A,B]  The columns of results.csv to show. The first decides which controller is best.
      labels.NAME=X  Your own name for a controller, as in labels.mp=Max-Pressure.
      title=TEXT     The report's title.
      view=RUN       Build the viewer of a run: its folder's name, a pattern such as '*team*', all or none.

# Defaults of pipelines.report.ReportSettings, copied by scripts/refresh_conf.py:
out: outputs  # The folder of a sweep
baseline: null  # A controller's name, or its label in the tables
view: null  # The runs to build viewers for: a name, a pattern, `all` or `none`
metrics: []  # Columns of results.csv, in the order to show them
labels: {}  # Your own names for controllers, as in labels.mp=Max-Pressure
title: null  # By default, the controllers and the network
