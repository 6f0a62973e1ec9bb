# Classification on the splits of the TALENT benchmark, beside its 30 methods with a score on every set.
# Add a method or a classifier, and the report places it among them too.
output: ../results/talent-classes
metric: accuracy
dimensions: [full]

report:
  copy_to: ../reports/talent-classes
  focus: autotransform
  note: >-
    Development data: autotransform's recipe was chosen on these sets, so its scores flatter it.
    In some sets categories are coded as numbers, where the published methods knew their kind.

classifiers:
  knn: {}

methods:
  raw:
    classifiers: {knn: {}, logistic: {}, boosting: {}}
  autotransform: {}

datasets:
  # From a mirror, or else rebuilt from OpenML.
  mfeat-factors: {talent: mfeat-factors}
  mfeat-karhunen: {talent: mfeat-karhunen}
  mfeat-morphological: {talent: mfeat-morphological}
  mfeat-zernike: {talent: mfeat-zernike}
  optdigits: {talent: optdigits}
  pendigits: {talent: pendigits}
  satimage: {talent: satimage}
  spambase: {talent: spambase}
  vehicle: {talent: vehicle}
  waveform-5000: {talent: waveform-5000}
  # From a mirror only: see docs/data.md.
  allbp: {talent: allbp}
  car-evaluation: {talent: car-evaluation}
  cmc: {talent: cmc}
  gametes-epistasis: {talent: gametes-epistasis}
  hill-valley: {talent: hill-valley}
  kropt: {talent: kropt}
  led24: {talent: led24}
  shuttle: {talent: shuttle}
