# AutoTransform against its peers on 12 sets that played no part in choosing its recipe.
output: ../results/held-out
protocol: {splits: 10, test_fraction: 0.2, seed: 0}
dimensions: [full]

report:
  copy_to: ../reports/held-out
  note: >-
    Held-out data: autotransform's recipe was frozen before it was first run on these sets.
    Each is sampled down to at most 3,000 rows.

datasets:
  anneal: {openml: 2, max_rows: 3000, sha256: 855890b846ef833ca6cd6f4e6166eee17c8f20af8477a44a1ccdbcbc5a1e1708}
  kr-vs-kp: {openml: 3, max_rows: 3000, sha256: b22a8a12bd40648400b000bad0545683b8ecd33ac84f2c265dd5c309c832fd69}
  letter: {openml: 6, max_rows: 3000, sha256: a31f2d9ad119a53e182e7371d48981982dbb2b0a5e9f0aa7b73f373857b64e2e}
  mfeat-factors: {openml: 12, max_rows: 3000, sha256: 609d8f01dbf3f34a953617cc3586ddbb897d98013eba4ef4a4bf73791205ae5c}
  mfeat-zernike: {openml: 22, max_rows: 3000, sha256: 24e10bd4fcec1559b0e9db31a96a3b2cdf0832b2345d00d0c383e459fc6b7db9}
  optdigits: {openml: 28, max_rows: 3000, sha256: e86f102c957f41c7022b187766b0f9949a54ae8cedc492de1cc29765f060358a}
  pendigits: {openml: 32, max_rows: 3000, sha256: 5be0ce5f618a248a15e953bb63bd2c6bd99c1b9cdcd59c0a6abf06ae58758bca}
  segment: {openml: 36, max_rows: 3000, sha256: f54038600f6b8ab6cb6edf58887ba98c891781250b4140f5edeb74296e466854}
  spambase: {openml: 44, max_rows: 3000, sha256: f0f6ccd8e8c6b1feeb09c0565ac691d7906cca5373959981512b9934ab4112a6}
  splice: {openml: 46, max_rows: 3000}
  waveform: {openml: 60, max_rows: 3000}
  satimage: {openml: 182, max_rows: 3000, sha256: 85a02ca850ecd8a005f746fa4d4dfe543250d8da51ef90590ba9db0f31546850}

methods:
  raw: {}
  autotransform: {}
  lda: {}
  forest:
    estimator: passthrough
    classifiers:
      forest: {estimator: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 150}}
  tuned-svm:
    estimator: passthrough
    classifiers:
      tuned-svm: {estimator: svm-rbf, tune: {C: [1, 10, 100], gamma: [scale, 0.01, 0.1]}}
