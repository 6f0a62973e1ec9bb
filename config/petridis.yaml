# Petridis, "Classification-Optimal Feature Transforms": Tables 2 and 3, Figures 1 and 2.
output: ../results/petridis
protocol: {splits: 30, test_fraction: 0.2, seed: 0}
dimensions: [1, 2, 3, 4, 6, 8, 10, 14, 20, 30, auto, full]

report:
  paper: petridis
  level: 0.10
  copy_to: ../reports/petridis
  note: >-
    The defaults of spca, hda, mmi and isonlfs were developed on these data sets, so their scores
    here are likely to flatter them.

datasets:
  # The package holds the checksums of the PROBEN1 files.
  cancer: {proben1: cancer}
  card: {proben1: card}
  diabetes: {proben1: diabetes}
  glass: {proben1: glass}
  heart: {proben1: heart}
  horse: {proben1: horse}  # 58 inputs and 3 classes; the paper's has 47 and 2, and is unidentified
  iris: {openml: 61, sha256: 38110f3fd3cef003ca4909038a4d6b235f36a85d036dc7eedeff67c5925e826c}
  sonar: {openml: 40, sha256: bfd26fdabb55f092db0ad81642bd171b511b1cd48e3179a1c2262fb5dc87b944}
  soybean: {proben1: soybean}
  xorrot: {builtin: xorrot}  # a reconstruction: the paper does not define it

methods:
  raw: {}
  pca: {}
  # Table 2 has LDA at more dimensions than there are discriminants.
  lda: {params: {complete_basis: true}, nested: true}
  spca: {}
  isonlfs: {}
  hda: {dimensions: [2, full]}
  mmi: {dimensions: [2, full]}

  # Figure 1: all directions are kept, and those after the first two are scaled down.
  lda-down-1: {estimator: lda, params: {complete_basis: true, scale_down: 1}, dimensions: [2]}
  lda-down-0.5: {estimator: lda, params: {complete_basis: true, scale_down: 0.5}, dimensions: [2]}
  lda-down-0.2: {estimator: lda, params: {complete_basis: true, scale_down: 0.2}, dimensions: [2]}
  lda-down-0.1: {estimator: lda, params: {complete_basis: true, scale_down: 0.1}, dimensions: [2]}
  lda-down-0.01: {estimator: lda, params: {complete_basis: true, scale_down: 0.01}, dimensions: [2]}
  spca-down-1: {estimator: spca, params: {scale_down: 1}, dimensions: [2]}
  spca-down-0.5: {estimator: spca, params: {scale_down: 0.5}, dimensions: [2]}
  spca-down-0.2: {estimator: spca, params: {scale_down: 0.2}, dimensions: [2]}
  spca-down-0.1: {estimator: spca, params: {scale_down: 0.1}, dimensions: [2]}
  spca-down-0.01: {estimator: spca, params: {scale_down: 0.01}, dimensions: [2]}
