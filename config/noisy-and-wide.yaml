# AutoTransform and its peers on tables where most columns are useless, or outnumber the rows.
output: ../results/noisy-and-wide
protocol: {splits: 3, test_fraction: 0.2, seed: 0}
dimensions: [full]

report:
  copy_to: ../reports/noisy-and-wide
  focus: autotransform
  note: >-
    Development data: autotransform's recipe was chosen on these sets, so its scores flatter it.
    The six uci121 sets are here for their curves under 100 added columns of noise. The wide tables
    are from Li et al., Feature Selection: A Data Perspective (2017). For their cost, xRFM skips five
    sets, CatBoost four and the SVM two. The forest and CatBoost are untuned; the other
    three are tuned over small grids. Fit times were taken on two busy cores, and are rough.

methods:
  raw:
    classifiers:
      knn: {}
      logistic: {}
      forest: {}
      lightgbm:
        estimator: lightgbm.LGBMClassifier
        requirements: [lightgbm==4.7.0, scikit-learn==1.9.1]
        params:
          n_estimators: 300
          min_child_samples: 2
          reg_lambda: 1
          feature_fraction_bynode: 0.5
          extra_trees: false  # LightGBM lists it only once it is given, and `tune` needs that.
          n_jobs: 1
          verbose: -1
        tune: {num_leaves: [127, 6], extra_trees: [false, true]}
      # Each `skip` is for cost alone.
      catboost: {skip: [GLIOMA, ALLAML, TOX-171, Yale]}
      xrfm: {skip: [PCMAC, BASEHOCK, GLIOMA, ALLAML, TOX-171]}
      svm-tuned: {skip: [PCMAC, BASEHOCK]}
  autotransform: {}

datasets:
  balance-scale: {uci121: balance-scale, protocol: {noise_columns: [100]}}
  ionosphere: {uci121: ionosphere, protocol: {noise_columns: [100]}}
  seeds: {uci121: seeds, protocol: {noise_columns: [100]}}
  statlog-vehicle: {uci121: statlog-vehicle, protocol: {noise_columns: [100]}}
  tic-tac-toe: {uci121: tic-tac-toe, protocol: {noise_columns: [100]}}
  wine: {uci121: wine, protocol: {noise_columns: [100]}}
  madelon:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/madelon.mat
    sha256: 7dc9c9ff8d902651948e2df7f9cb6ed38c5d91e4c4159914cecb1ddbc7def12c
  PCMAC:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/PCMAC.mat
    sha256: 9999dfccf97ab88f87127dd3457da436acb75cda9f0af4750e7cae5fe1a31b25
  BASEHOCK:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/BASEHOCK.mat
    sha256: e0452e0f3c0fefdc5cb6352165e4ba4a25c3a2a7b5a5b4d44e103742d6317aa0
  colon:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/colon.mat
    sha256: ffcdeba03eb67cec403fa1dc9f827c22a6e2c57786bf3e01dfe1b4b3e25e0a2f
  GLIOMA:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/GLIOMA.mat
    sha256: c31cd32edd770c7a102729839e670e588bc959a591e0eae5a0676c9ca11d4c4f
  ALLAML:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/ALLAML.mat
    sha256: 068afe0fe1021932e1e7d801294c267de8aeaa9d41899acfac024e72b0d44c1e
  TOX-171:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/TOX-171.mat
    sha256: f52f57e61775b7830c84750456d7fadfd220d1cc8eed26419c3390eb9216cc84
    groups: false  # the plain random splits of the stored report
  Yale:
    url: https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/Yale.mat
    sha256: cccd29abd2c520dd5cc8ff7645b422c2bdadd59406a6b6a0239143d9d44afcf3
