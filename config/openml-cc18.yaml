# The 72 sets of OpenML-CC18. It needs a network and a cluster: see docs/cluster.md.
output: ../results/openml-cc18
protocol: {k_fold: 10, seed: 0}
dimensions: [2, full]
limits: {seconds: 3600, mem_mb: 16000}

datasets:
  # The cap keeps NCA, which holds several rows x rows arrays, within the memory limit.
  cc18: {openml_suite: 99, max_rows: 10000}

methods:
  raw: {}
  autotransform: {}
  pca: {}
  lda: {}
  spca: {}
  mmi: {}
  isonlfs: {}
  nca: {}
  forest:
    estimator: passthrough
    classifiers:
      forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 150}}
  tuned-svm:
    estimator: passthrough
    classifiers:
      tuned-svm: {estimator: svm-rbf, tune: {C: [1, 10, 100], gamma: [scale, 0.01, 0.1]}}
