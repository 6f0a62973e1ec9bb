# docs/cluster.md says how to give an account, a partition and another cap on jobs.
executor: slurm
jobs: 100
# Fetching and planning run on the submitting host, which is shared.
local-cores: 2
# Results may take this many seconds to show on a network file system.
latency-wait: 60
keep-going: true
# All but the cache of Snakefiles, which lies in a home folder that nodes may be unable to write in.
shared-fs-usage: [persistence, input-output, software-deployment, sources, storage-local-copies]
# So that `--resources runtime=N` caps each job, and not the sum of those in the queue.
set-resource-scopes: {runtime: local}
