# AutoTransform on numeric targets, on the splits of the TALENT benchmark, beside its 28 methods.
# No server has the split files, so a mirror must hold them: see docs/data.md.
# talent-classes.yaml has the sets with classes.
output: ../results/talent
metric: rmse
dimensions: [full]

report:
  copy_to: ../reports/talent
  focus: autotransform
  note: >-
    Development data: autotransform's recipe for a numeric target was chosen on these sets, so its
    scores flatter it. Fit times were taken on two busy cores, and are rough.

regressors:
  knn: {}

methods:
  raw:
    regressors: {knn: {}, linear: {}, boosting: {}}
  pls: {dimensions: [auto]}
  sir: {dimensions: [auto]}
  spca: {}
  autotransform-linear: {estimator: optifeat.AutoTransform, params: {linear: true}}
  autotransform: {}

datasets:
  2dplanes: {talent: 2dplanes}
  airfoil-self-noise: {talent: airfoil-self-noise}
  cpu-act: {talent: cpu-act}
  houses: {talent: houses}
  kin8nm: {talent: kin8nm}
  pol-reg: {talent: pol-reg}
  puma32h: {talent: puma32h}
  socmob: {talent: socmob}
  treasury: {talent: treasury}
  wind: {talent: wind}
