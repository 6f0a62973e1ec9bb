# The default study: bundled data, so it needs no network. README.md here describes each key.
output: ../results/default
protocol: {splits: 30, test_fraction: 0.2, seed: 0}
dimensions: [1, 2, 3, auto, full]
datasets:
  iris: {builtin: iris}
  wine: {builtin: wine}
  wdbc: {builtin: wdbc}
  digits: {builtin: digits, max_rows: 600}
  xorrot: {builtin: xorrot}
methods:
  raw: {}
  pca: {}
  lda: {}
  spca: {}
  autotransform: {dimensions: [2, full]}
classifiers:
  knn: {}
report:
  note: >-
    These sets are development data: optifeat's defaults were chosen with them in view, so the
    scores flatter its own methods. The test sets in reports/uci121 played no part.
