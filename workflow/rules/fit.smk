localrules:
    plan,


checkpoint plan:
    """Store the splits, and list the fit jobs, whose fingerprints and sizes depend on the data."""
    input:
        lambda wildcards: graph.all_tables(),
    output:
        graph.plan,
    log:
        layout.log("plan"),
    conda:
        environment
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 1000 + int(20 * max(input.size_files_mb)),
        runtime=60,
    params:
        command=lambda wildcards, output: graph.plan_command(),
    shell:
        "{params.command:q} > {log:q}"


for placement in graph.placements:

    rule:
        """Compute a batch of cells."""
        name:
            placement.rule
        input:
            lambda wildcards: graph.fit_inputs(wildcards.batch),
        output:
            layout.batch_done("{batch}"),
        log:
            layout.log("fit/{batch}"),
        wildcard_constraints:
            batch=placement.batch_pattern,
        priority: lambda wildcards: graph.priority(wildcards.batch)
        retries: job_retries
        conda:
            environment
        threads: lambda wildcards: graph.jobs(wildcards.batch)[0].budget.threads
        resources:
            **placement.resources,
            mem_mb=lambda wildcards, attempt: fit_mem_mb(graph.jobs(wildcards.batch), attempt),
            runtime=lambda wildcards, attempt: fit_runtime(graph.jobs(wildcards.batch), attempt),
            try_number=lambda wildcards, attempt: attempt,
        params:
            command=lambda wildcards, output: graph.fit_command(wildcards.batch),
        shell:
            "{params.command:q} {threads} {resources.try_number} > {log:q}"


rule exhibits:
    """Make the fits behind a replicated paper's illustrations."""
    input:
        lambda wildcards: graph.planned_tables(),
    output:
        layout.computed_exhibits("{key}"),
    log:
        layout.log("exhibits/{key}"),
    retries: job_retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        command=lambda wildcards, output: graph.exhibits_command(),
    shell:
        "{params.command:q} > {log:q}"
