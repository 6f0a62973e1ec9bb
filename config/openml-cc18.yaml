# The 72 tasks of OpenML-CC18, on their own 10 folds. It needs a network and a cluster: see
# docs/cluster.md.
output: ../results/openml-cc18
protocol: {seed: 0}
dimensions: [2, full]
limits: {seconds: 3600, mem_mb: 16000}

datasets:
  # The cap on training rows keeps NCA, which holds several rows x rows arrays, within the memory
  # limit. Every test row is scored.
  cc18: {openml_suite: 99, tasks: true, max_rows: 10000}

methods:
  raw: {}
  autotransform: {}
  pca: {}
  lda: {}
  spca: {}
  mmi: {}
  isonlfs: {}
  nca: {}
  forest: {estimator: passthrough, classifiers: {forest: {}}}
  tuned-svm:
    estimator: passthrough
    classifiers:
      tuned-svm: {estimator: svm-rbf, tune: {C: [1, 10, 100], gamma: [scale, 0.01, 0.1]}}
