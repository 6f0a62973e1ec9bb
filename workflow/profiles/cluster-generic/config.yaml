# What PBS, SGE and LSF share. The file for one of them goes after it:
#   snakemake --profile workflow/profiles/cluster-generic --profile workflow/profiles/cluster-generic/pbs.yaml
# `optifeat run --profile pbs` stands for both.
#
# Each status command says "success" of any job that has left the queue. Snakemake then looks for
# its output, and submits it again if there is none, as after a kill at the time limit.
executor: cluster-generic
jobs: 100
max-status-checks-per-second: 1
# Fetching and planning run on the submitting host, which is shared.
local-cores: 2
# Results may take this many seconds to show on a network file system.
latency-wait: 60
keep-going: true
# All but the cache of Snakefiles, which lies in a home folder that nodes may be unable to write in.
shared-fs-usage: [persistence, input-output, software-deployment, sources, storage-local-copies]
# So that `--resources runtime=N` caps each job, and not the sum of those in the queue.
set-resource-scopes: {runtime: local}
# The queue. None means the scheduler's default.
default-resources: ["partition=''"]
