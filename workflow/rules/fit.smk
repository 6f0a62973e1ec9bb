localrules:
    plan,


checkpoint plan:
    """List the fit jobs, whose fingerprints and sizes depend on the data."""
    input:
        graph.all_splits(),
    output:
        graph.plan,
    log:
        layout.log("plan"),
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: graph.plan_command(),
    shell:
        "{params.command:q} > {log:q}"


rule fit:
    """Compute one block of cells of one method on one data set."""
    input:
        lambda wildcards: graph.fit_inputs(wildcards.job),
    output:
        layout.done("{job}"),
    log:
        layout.log("fit/{job}"),
    conda:
        ENVIRONMENT
    threads: 1
    params:
        command=lambda wildcards, output, threads: graph.fit_command(wildcards.job, threads),
    shell:
        "{params.command:q} > {log:q}"
