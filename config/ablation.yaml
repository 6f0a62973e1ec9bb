# AutoTransform with one part of its recipe left out at a time. Most parts are there for one kind of
# table, which `python -m benchmarks parts` tries.
output: ../results/ablation
protocol: {splits: 10, test_fraction: 0.2, seed: 0, noise_columns: [100]}
dimensions: [full]

report:
  note: >-
    Development data: autotransform's recipe was chosen on these 16 sets. The polish only acts on
    narrow outputs, so no-polish differs from autotransform at two dimensions alone. The weights and
    the sensitive view are meant for useless columns: see the curves under added noise.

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
  # With one seed for all, the parts alone make the differences.
  autotransform: {params: {random_state: 0}, dimensions: [2, full]}
  no-indicators: {estimator: autotransform, params: {omit: [indicators], random_state: 0}}
  no-weights: {estimator: autotransform, params: {omit: [weights], random_state: 0}}
  no-sensitivity: {estimator: autotransform, params: {omit: [sensitivity], random_state: 0}}
  no-whitening: {estimator: autotransform, params: {omit: [whitening], random_state: 0}}
  no-forest: {estimator: autotransform, params: {omit: [forest], random_state: 0}}
  no-linear: {estimator: autotransform, params: {omit: [linear], random_state: 0}}
  no-boosting: {estimator: autotransform, params: {omit: [boosting], random_state: 0}}
  no-network: {estimator: autotransform, params: {omit: [network], random_state: 0}}
  no-bins: {estimator: autotransform, params: {omit: [bins], random_state: 0}}
  no-margin: {estimator: autotransform, params: {omit: [margin], random_state: 0}}
  no-evidence: {estimator: autotransform, params: {omit: [evidence], random_state: 0}}
  no-cross-fitting: {estimator: autotransform, params: {omit: [cross-fitting], random_state: 0}}
  no-polish: {estimator: autotransform, params: {omit: [polish], random_state: 0}, dimensions: [2, full]}
  linear: {estimator: autotransform, params: {linear: true, random_state: 0}, dimensions: [2, full]}
