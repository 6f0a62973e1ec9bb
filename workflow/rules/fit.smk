default_placement, *other_placements = batches.placements(frozen.study)


checkpoint plan:
    """Store the splits, and list the fit jobs, whose fingerprints and sizes depend on the data."""
    input:
        lambda wildcards: tables(frozen.table_keys.values()),
    output:
        PLAN,
    log:
        OUT / "logs/plan.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 1000 + int(20 * max(input.size_files_mb)),
        runtime=60,
    params:
        step=step,
    shell:
        "{params.step:q} plan > {log:q}"


rule fit:
    """Add a batch of cells to results/. The output lists the files that hold them."""
    input:
        lambda wildcards: tables(job.table_key for job in batch(wildcards).values()),
    output:
        OUT / "work/batches/{batch}.done",
    log:
        OUT / "logs/fit/{batch}.log",
    wildcard_constraints:
        batch=default_placement.batch_pattern,
    # The longest first, so that no core is left to finish one alone.
    priority: lambda wildcards: batches.batch_seconds(batch(wildcards))
    retries: invocation.retries
    conda:
        environment
    threads: lambda wildcards: batches.first_job(batch(wildcards)).budget.threads
    resources:
        mem_mb=fit_mem_mb,
        runtime=fit_runtime,
        try_number=lambda wildcards, attempt: attempt,
    params:
        step=step,
    shell:
        "{params.step:q} --threads={threads} fit {wildcards.batch:q} {resources.try_number} > {log:q}"


# A partition or a GPU needs a rule of its own. Set in `fit`, it would hide the user's defaults.
for placement in other_placements:

    use rule fit as fit_elsewhere with:
        name:
            placement.rule
        wildcard_constraints:
            batch=placement.batch_pattern,
        resources:
            **placement.resources,
            mem_mb=fit_mem_mb,
            runtime=fit_runtime,
            try_number=lambda wildcards, attempt: attempt,


rule exhibits:
    """Make the fits behind a replicated paper's illustrations."""
    input:
        lambda wildcards: tables(frozen.plan.table_keys.values()),
    output:
        OUT / "work/exhibits/{key}.json",
    log:
        OUT / "logs/exhibits/{key}.log",
    # It is one long job, and so starts first.
    priority: 1_000_000
    retries: invocation.retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        step=step,
    shell:
        "{params.step:q} exhibits {wildcards.key} > {log:q}"
