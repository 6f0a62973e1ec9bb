output: .
protocol: {k_fold: 4, repeats: 2}
dimensions: [2]
metric: balanced_accuracy
datasets:
  visits: {path: visits.csv, target: kind, groups: patient}
methods:
  lda: {}
  pca: {}
classifiers:
  well: {estimator: sklearn.dummy.DummyClassifier}
report: {dimension: 2}
