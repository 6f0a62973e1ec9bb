localrules:
    fetch,


rule fetch:
    """Turn one data source into one checked table."""
    output:
        layout.table("{key}"),
    log:
        layout.log("fetch/{key}"),
    conda:
        ENVIRONMENT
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
        ENVIRONMENT
    params:
        command=lambda wildcards, output: graph.split_command(wildcards.key),
    shell:
        "{params.command:q} > {log:q}"
