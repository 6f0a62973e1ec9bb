# All the experiments of paper.tex. README.md here says how to run them.
output: results
protocol: {splits: 10, test_fraction: 0.3, seed: 0}
dimensions: [1, 2, 4, full]
datasets:
  wine: {builtin: wine, protocol: {noise_columns: [10, 30, 100]}}
  wdbc: {builtin: wdbc}
  balance: {openml: 11}
  diabetes: {openml: 37}
  sonar: {openml: 40}
  glass: {openml: 41}
  heart: {openml: 53}
  ionosphere: {openml: 59}
  vehicle: {openml: 54, protocol: {train_sizes: [40, 80, 160, 320]}}
methods:
  raw: {classifiers: {knn: {}, forest: {}}}
  lda: {}
  pls: {}
  lfda: {}
  margin:
    estimator: margin_axes.MarginAxes
    sweep: {ridge: [0.001, 0.1, 10]}
classifiers:
  knn: {}
report: {focus: margin, figure_width: 3.3}
