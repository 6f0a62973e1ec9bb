localrules:
    plan,


checkpoint plan:
    """List the fit jobs, whose fingerprints and sizes depend on the data."""
    input:
        lambda wildcards: graph.all_splits(),
    output:
        graph.plan,
    log:
        layout.log("plan"),
    conda:
        environment
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        command=lambda wildcards, output: graph.plan_command(),
    shell:
        "{params.command:q} > {log:q}"


for placement in graph.placements:

    rule:
        """Compute one block of cells of one method on one data set."""
        name:
            placement.rule
        input:
            lambda wildcards: graph.fit_inputs(wildcards.job),
        output:
            layout.done("{job}"),
        log:
            layout.log("fit/{job}"),
        wildcard_constraints:
            job=placement.job_pattern,
        retries: RETRIES
        conda:
            environment
        threads: lambda wildcards: graph.job(wildcards.job).budget.threads
        resources:
            **placement.resources,
            mem_mb=lambda wildcards, attempt: fit_mem_mb(graph.job(wildcards.job), attempt),
            runtime=lambda wildcards, attempt: fit_runtime(graph.job(wildcards.job), attempt),
            try_number=lambda wildcards, attempt: attempt,
        params:
            command=lambda wildcards, output: graph.fit_command(wildcards.job),
        shell:
            "{params.command:q} {threads} {resources.try_number} > {log:q}"


rule exhibits:
    """Make the fits behind a replicated paper's illustrations."""
    input:
        lambda wildcards: graph.all_tables(),
    output:
        layout.computed_exhibits("{key}"),
    log:
        layout.log("exhibits/{key}"),
    retries: RETRIES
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
