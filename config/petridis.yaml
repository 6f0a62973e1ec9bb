# Petridis, "Classification-Optimal Feature Transforms": Tables 2 and 3, Figures 1 and 2.
output: ../results/petridis
protocol: {splits: 30, test_fraction: 0.2, seed: 0}
dimensions: [1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, auto, full]

report:
  paper: petridis
  level: 0.10
  test: corrected_t
  copy_to: ../reports/petridis
  note: >-
    The defaults of spca, hda, mmi and isonlfs were developed on these data sets, so their scores
    here are likely to flatter them. heartc is a part of heart, so the two are not independent.

datasets:
  # The paper split its rows at random, copies included.
  # The package holds the checksums of the PROBEN1 files.
  cancer: {proben1: cancer, groups: false}
  card: {proben1: card, groups: false}
  diabetes: {proben1: diabetes, groups: false}
  glass: {proben1: glass, groups: false}
  heart: {proben1: heart, groups: false}
  heartc: {proben1: heartc, groups: false}  # Cleveland alone; the paper's heart may be either
  horse: {proben1: horse, groups: false}  # 58 inputs and 3 classes; the paper's has 47 and 2, and is unidentified
  iris: {openml: 61, sha256: 38110f3fd3cef003ca4909038a4d6b235f36a85d036dc7eedeff67c5925e826c, groups: false}
  sonar: {openml: 40, sha256: bfd26fdabb55f092db0ad81642bd171b511b1cd48e3179a1c2262fb5dc87b944, groups: false}
  soybean: {proben1: soybean, groups: false}
  xorrot: {builtin: xorrot, groups: false}  # a reconstruction: the paper does not define it

methods:
  # Our defaults.
  raw: {classifiers: {knn: {}, local-kernel: {}}}
  pca: {}
  # Table 2 has LDA at more dimensions than there are discriminants.
  lda: {params: {complete_basis: true}, nested: true}
  spca: {}
  isonlfs: {}
  hda: {dimensions: [2, full]}
  mmi: {dimensions: [2, full]}

  # As published. The report finds these methods and those below by their names.
  lda-published:
    estimator: lda
    params: &lda {shrinkage: 0, scale_outputs: false, complete_basis: true, standardize: false}
    <<: &grid {nested: true, dimensions: [1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, full]}
    classifiers: &each-k
      knn: {}
      knn-1: {estimator: knn, params: {n_neighbors: 1}}
      knn-5: {estimator: knn, params: {n_neighbors: 5}}
      knn-15: {estimator: knn, params: {n_neighbors: 15}}
  spca-published:
    estimator: spca
    params: &spca
      loss_matrix: zero-one
      window: 1
      limit_focus: false
      leave_out: false
      whiten: false
      scale_outputs: false
      standardize: false  # The study scales the columns.
    <<: *grid
    classifiers: *each-k
  isonlfs-published:
    estimator: isonlfs
    params: &isonlfs {solver: local, penalty: 0, equalize: false, standardize: false}
    classifiers: *each-k

  # Other choices where the paper is silent.
  lda-published-minmax: {<<: *grid, estimator: lda, params: *lda, scaling: minmax}
  lda-published-scaled: {<<: *grid, estimator: lda, params: {<<: *lda, scale_outputs: true}}
  lda-published-ridge: {<<: *grid, estimator: lda, params: {<<: *lda, shrinkage: 0.01}}
  spca-published-minmax: {<<: *grid, estimator: spca, params: *spca, scaling: minmax}
  spca-published-wide: {<<: *grid, estimator: spca, params: {<<: *spca, window: 2}}
  spca-published-wider: {<<: *grid, estimator: spca, params: {<<: *spca, window: 4}}
  spca-published-out: {<<: *grid, estimator: spca, params: {<<: *spca, leave_out: true}}
  isonlfs-published-minmax: {estimator: isonlfs, params: *isonlfs, scaling: minmax}
  isonlfs-published-3-bins: {estimator: isonlfs, params: {<<: *isonlfs, n_bins: 3}}
  isonlfs-published-10-bins: {estimator: isonlfs, params: {<<: *isonlfs, n_bins: 10}}

  # One departure each.
  lda-published-shrunk: {<<: &two {nested: true, dimensions: [2, full]}, estimator: lda, params: {<<: *lda, shrinkage: auto}}
  spca-published-whitened: {<<: *two, estimator: spca, params: {<<: *spca, whiten: auto}}
  spca-published-scaled: {<<: *two, estimator: spca, params: {<<: *spca, scale_outputs: true}}
  spca-published-limited: {<<: *two, estimator: spca, params: {<<: *spca, limit_focus: true}}
  spca-published-searched: {<<: *two, estimator: spca, params: {<<: *spca, window: auto}}
  spca-published-posteriors: {<<: *two, estimator: spca, params: {<<: *spca, loss_matrix: null}}
  isonlfs-published-equalized: {estimator: isonlfs, params: {<<: *isonlfs, equalize: true}}
  isonlfs-published-penalized: {estimator: isonlfs, params: {<<: *isonlfs, penalty: 10}}
  isonlfs-published-direct: {estimator: isonlfs, params: {<<: *isonlfs, solver: direct}}

  # Section 3.2: the local window without its angle, and after the global transform.
  round-kernel: {estimator: passthrough, classifiers: {round: {estimator: local-kernel, params: {stretch: 0}}}}
  isonlfs-then-local: {estimator: isonlfs, classifiers: {local-kernel: {}}}

  # Figure 1: all directions are kept, and those after the first 2 or 3 are scaled down.
  lda-published-down-1: {estimator: lda, params: {<<: *lda, scale_down: 1}, dimensions: [2, 3]}
  lda-published-down-0.5: {estimator: lda, params: {<<: *lda, scale_down: 0.5}, dimensions: [2, 3]}
  lda-published-down-0.2: {estimator: lda, params: {<<: *lda, scale_down: 0.2}, dimensions: [2, 3]}
  lda-published-down-0.1: {estimator: lda, params: {<<: *lda, scale_down: 0.1}, dimensions: [2, 3]}
  lda-published-down-0.01: {estimator: lda, params: {<<: *lda, scale_down: 0.01}, dimensions: [2, 3]}
  lda-published-down-0.001: {estimator: lda, params: {<<: *lda, scale_down: 0.001}, dimensions: [2, 3]}
  lda-published-down-0.0001: {estimator: lda, params: {<<: *lda, scale_down: 0.0001}, dimensions: [2, 3]}
  lda-published-down-0.00001: {estimator: lda, params: {<<: *lda, scale_down: 0.00001}, dimensions: [2, 3]}
  spca-published-down-1: {estimator: spca, params: {<<: *spca, scale_down: 1}, dimensions: [2, 3]}
  spca-published-down-0.5: {estimator: spca, params: {<<: *spca, scale_down: 0.5}, dimensions: [2, 3]}
  spca-published-down-0.2: {estimator: spca, params: {<<: *spca, scale_down: 0.2}, dimensions: [2, 3]}
  spca-published-down-0.1: {estimator: spca, params: {<<: *spca, scale_down: 0.1}, dimensions: [2, 3]}
  spca-published-down-0.01: {estimator: spca, params: {<<: *spca, scale_down: 0.01}, dimensions: [2, 3]}
  spca-published-down-0.001: {estimator: spca, params: {<<: *spca, scale_down: 0.001}, dimensions: [2, 3]}
  spca-published-down-0.0001: {estimator: spca, params: {<<: *spca, scale_down: 0.0001}, dimensions: [2, 3]}
  spca-published-down-0.00001: {estimator: spca, params: {<<: *spca, scale_down: 0.00001}, dimensions: [2, 3]}
  lda-published-ridge-down-1: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 1}, dimensions: [2, 3]}
  lda-published-ridge-down-0.5: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.5}, dimensions: [2, 3]}
  lda-published-ridge-down-0.2: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.2}, dimensions: [2, 3]}
  lda-published-ridge-down-0.1: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.1}, dimensions: [2, 3]}
  lda-published-ridge-down-0.01: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.01}, dimensions: [2, 3]}
  lda-published-ridge-down-0.001: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.001}, dimensions: [2, 3]}
  lda-published-ridge-down-0.0001: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.0001}, dimensions: [2, 3]}
  lda-published-ridge-down-0.00001: {estimator: lda, params: {<<: *lda, shrinkage: 0.01, scale_down: 0.00001}, dimensions: [2, 3]}
