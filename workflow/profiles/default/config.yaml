# Snakemake applies this to every run.
# Files are written atomically and a job skips its stored cells, so redoing one is always safe.
rerun-incomplete: true
# The default solver takes seconds to choose among thousands of like jobs.
scheduler: greedy
