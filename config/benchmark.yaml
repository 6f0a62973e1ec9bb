# AutoTransform against its peers on the 16 sets that it was developed on.
output: ../results/benchmark
protocol: {splits: 30, test_fraction: 0.2, seed: 0}
dimensions: [2, full]

report:
  copy_to: ../reports/benchmark
  note: >-
    Development data: autotransform's recipe was chosen on these 16 sets, so its scores here are
    likely to flatter it. The test sets of the uci121 study played no part.

# Sets with related rows keep the plain random splits on which the recipe was chosen.
datasets:
  iris: {uci: 53}
  sonar: {uci: 151, groups: false}
  ionosphere: {uci: 52}
  glass: {proben1: glass}
  horse: {proben1: horse, groups: false}
  cancer: {proben1: cancer}
  diabetes: {proben1: diabetes}
  card: {proben1: card}
  soybean: {proben1: soybean, groups: false}
  heart: {proben1: heart}
  balance-scale: {openml: 11}
  credit-g: {openml: 31, sha256: 768be84ef749110d5fcac109a6541f2df190e8c6987e1dc432c0a4f29d0642f5}
  ecoli: {openml: 39}
  heart-statlog: {openml: 53, sha256: e16082cc6158f29be2e7b081953cd6edf342760d135bccdb64e191d0834d6300}
  vehicle: {openml: 54, sha256: 727ab4eb1bf76c0f01adccea696a07c690b5f1e25e15b3defc68c015360edf36}
  wdbc: {openml: 1510, sha256: e850cb4cc32dacf29d3fa639d0029cb45582d4838a62322e7b3fbac1b8452f1d}

methods:
  raw: {}
  autotransform: {}
  lda: {dimensions: [1, 2, full]}  # On two classes it has one output.
  nca: {}
  forest:
    estimator: passthrough
    classifiers:
      forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 150}}
  tuned-svm:
    estimator: passthrough
    classifiers:
      tuned-svm: {estimator: svm-rbf, tune: {C: [1, 10, 100], gamma: [scale, 0.01, 0.1]}}
