localrules:
    fetch,
    split,


rule fetch:
    """Turn one data source into one checked table."""
    output:
        layout.table("{key}"),
    log:
        layout.log("fetch/{key}"),
    conda:
        environment
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        command=lambda wildcards, output: graph.fetch_command(wildcards.key),
    shell:
        "{params.command:q} > {log:q}"


rule split:
    """Store the splits that every method will see."""
    input:
        lambda wildcards: graph.table_to_split(wildcards.key),
    output:
        layout.splits("{key}"),
    log:
        layout.log("split/{key}"),
    conda:
        environment
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 500 + int(20 * input.size_mb),
        runtime=10,
    params:
        command=lambda wildcards, output: graph.split_command(wildcards.key),
    shell:
        "{params.command:q} > {log:q}"
