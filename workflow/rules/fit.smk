default_placement, *other_placements = batches.placements(study_run.study)


checkpoint plan:
    """Store the splits, and list the fit jobs, whose fingerprints and sizes depend on the data."""
    input:
        lambda wildcards: tables(study_run.dataset_of_table),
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
        step=untracked(STEP),
        root=untracked(OUT),
        settings=lambda wildcards, output: study_run.study_as_json(),
    shell:
        "{params.step:q} plan --root={params.root:q} --settings={params.settings:q} "
        "--output={output:q} > {log:q}"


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
    retries: RETRIES
    conda:
        environment
    threads: lambda wildcards: batches.first_job(batch(wildcards)).budget.threads
    resources:
        mem_mb=fit_mem_mb,
        runtime=fit_runtime,
        try_number=lambda wildcards, attempt: attempt,
    params:
        step=untracked(STEP),
        root=untracked(OUT),
        plan=untracked(PLAN),
        study_folder=untracked(study_run.study_folder),
    shell:
        "{params.step:q} fit --root={params.root:q} --plan={params.plan:q} "
        "--batch={wildcards.batch:q} --study-folder={params.study_folder:q} --threads={threads} "
        "--attempt={resources.try_number} --output={output:q} > {log:q}"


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
        lambda wildcards: tables(study_run.plan.table_keys.values()),
    output:
        OUT / "work/exhibits/{key}.json",
    log:
        OUT / "logs/exhibits/{key}.log",
    # It is one long job, and so starts first.
    priority: 1_000_000
    retries: RETRIES
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing("mem_mb", 2000),
        runtime=growing("runtime", 60),
    params:
        step=untracked(STEP),
        root=untracked(OUT),
        plan=untracked(PLAN),
        seed=study_run.study.protocol.seed,
    shell:
        "{params.step:q} exhibits --root={params.root:q} --plan={params.plan:q} "
        "--seed={params.seed} --output={output:q} > {log:q}"
