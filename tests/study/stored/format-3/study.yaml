output: .
protocol: {splits: 3, test_fraction: 0.25, seed: 0}
dimensions: [2]
datasets:
  xorrot: {builtin: xorrot, params: {rows: 40}}
methods:
  spca: {}
