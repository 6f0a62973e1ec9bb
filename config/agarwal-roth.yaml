# Agarwal and Roth, "Minimum Risk Feature Transformations": Tables 1 and 2, and the figures.
# The paper gives the size of one split of each set, and not its rows. So each set appears twice:
# split in the file's own order, and in 30 random splits of the same size.
output: ../results/agarwal-roth
report:
  paper: agarwal-roth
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
    protocol: {splits: 30, test_fraction: 0.3162}  # 111 of 351 rows
  ionosphere-file-order:
    <<: *ionosphere
    protocol: {first_rows: 240}

methods:
  raw: {}
  pca: {}
  mtr: {}
  mtr-span: {estimator: mtr, params: {bound: span}}

# Every method gets the same standardised columns and the same SVM.
classifiers:
  svm-poly2: {}
