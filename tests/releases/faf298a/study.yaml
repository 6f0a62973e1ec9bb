output: out
protocol: {splits: 2}
dimensions: [1, auto]
datasets:
  shop: {path: shop.csv, target: bought}
methods:
  lda: {}
  spca: {}
  kernel: {estimator: sklearn.decomposition.KernelPCA, dimensions: [1]}
classifiers:
  knn: {}
  logistic: {tune: {C: [0.1, 1]}}
