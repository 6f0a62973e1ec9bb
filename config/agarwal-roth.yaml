# Agarwal and Roth, "Minimum Risk Feature Transformations": Tables 1 and 2, and the figures.
# The paper gives the size of one split of each set, and not its rows. So each set appears twice:
# in 30 random splits of that size, which give the verdicts, and split in the file's own order.
output: ../results/agarwal-roth
report:
  paper: agarwal-roth
  test: corrected_t
  copy_to: ../reports/agarwal-roth
  note: >-
    The four data sets are two, each split in two ways, so they are not independent.
    MTR's defaults were developed on them.
protocol: {seed: 0}

datasets:
  pima:
    <<: &pima
      openml: 37
      sha256: 4eddd5b2b64679e8888348e306520a393d6a28e1ddc9643cfb76fc5d912d6d40
      dimensions: [2, 4]
      groups: false
    protocol: {splits: 30, test_fraction: 0.3489}  # 268 of 768 rows
  pima-file-order:
    <<: *pima
    protocol: {first_rows: 500}
  ionosphere:
    <<: &ionosphere
      openml: 59
      sha256: bcbf8c656fe9a44a87df76003b9b2b6b36bfc52c01f0e316014cebbce9ccb701
      drop: [a02]  # always 0, which leaves the paper's 33 inputs
      dimensions: [4, 12]
      groups: false
    protocol: {splits: 30, test_fraction: 0.3162}  # 111 of 351 rows
  ionosphere-file-order:
    <<: *ionosphere
    protocol: {first_rows: 240}

# Our defaults: every method gets the same standardised columns and scikit-learn's SVC.
classifiers:
  svm-poly2: {}

methods:
  raw: {}
  pca: {}
  mtr: {}
  mtr-span: {estimator: mtr, params: {bound: span}}

  # As published: the kernel (1 + a . b)^2, three random starts, gradient descent, and the SVM
  # whose bound is minimised. The report finds these methods by their names.
  raw-published:
    estimator: passthrough
    classifiers:
      svm-published: &svm {estimator: optifeat.replications.agarwal_roth.svm.QuadraticSVM}
      svm-soft: &soft {<<: *svm, params: {C: 0.1}}
      svm-hinge: &hinge {estimator: svm-poly2, params: {gamma: 1, max_iter: -1}}
  pca-published:
    estimator: pca
    classifiers: {svm-published: *svm, svm-soft: *soft, svm-hinge: *hinge}
  mtr-published:
    estimator: mtr
    params: &mtr {gamma: 1, init: random, solver: gradient-descent, standardize: false}
    classifiers: {svm-published: *svm, svm-hinge: *hinge, svm-poly2: {}}

  # Other choices where the paper is silent.
  raw-published-minmax: {estimator: passthrough, scaling: minmax, classifiers: &one {svm-published: *svm}}
  pca-published-minmax: {estimator: pca, scaling: minmax, classifiers: *one}
  mtr-published-minmax: {estimator: mtr, params: *mtr, scaling: minmax, classifiers: *one}
  mtr-published-soft: {estimator: mtr, params: {<<: *mtr, C: 0.1}, classifiers: {svm-soft: *soft}}
  mtr-published-brief: {estimator: mtr, params: {<<: *mtr, max_iter: 50}, classifiers: *one}

  # One departure each.
  mtr-published-gamma: {estimator: mtr, params: {<<: *mtr, gamma: null}, classifiers: *one}
  mtr-published-lda: {estimator: mtr, params: {<<: *mtr, init: lda}, classifiers: *one}
  mtr-published-lbfgs: {estimator: mtr, params: {<<: *mtr, solver: lbfgs}, classifiers: *one}

  # Ionosphere at 12 dimensions and on all its inputs has a hard margin, which C = 10,000 gives.
  raw-published-hard:
    estimator: passthrough
    <<: &hard {dimensions: [12], classifiers: {svm-hard: {<<: *svm, params: {C: 10000}}}}
  pca-published-hard: {<<: *hard, estimator: pca}
  mtr-published-hard: {<<: *hard, estimator: mtr, params: &hard-mtr {<<: *mtr, C: 10000}}
  raw-published-minmax-hard: {<<: *hard, estimator: passthrough, scaling: minmax}
  pca-published-minmax-hard: {<<: *hard, estimator: pca, scaling: minmax}
  mtr-published-minmax-hard: {<<: *hard, estimator: mtr, params: *hard-mtr, scaling: minmax}
  mtr-published-brief-hard: {<<: *hard, estimator: mtr, params: {<<: *hard-mtr, max_iter: 50}}
  mtr-published-gamma-hard: {<<: *hard, estimator: mtr, params: {<<: *hard-mtr, gamma: null}}
  mtr-published-lda-hard: {<<: *hard, estimator: mtr, params: {<<: *hard-mtr, init: lda}}
  mtr-published-lbfgs-hard: {<<: *hard, estimator: mtr, params: {<<: *hard-mtr, solver: lbfgs}}
