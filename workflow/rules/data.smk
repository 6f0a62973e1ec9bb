localrules:
    fetch,


rule fetch:
    """Turn one data source into one checked table."""
    output:
        OUT / "work/data/{key}.parquet",
    log:
        OUT / "logs/fetch/{key}.log",
    conda:
        environment
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        source=lambda wildcards, output: study_run.source_as_json(wildcards.key),
    shell:
        "{STEP:q} fetch --source={params.source:q} --output={output:q} > {log:q}"
