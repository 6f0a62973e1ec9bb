localrules:
    fetch,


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
