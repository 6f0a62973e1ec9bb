rule fetch:
    """Turn one data source into one checked table."""
    output:
        OUT / "work/data/{key}.parquet",
    log:
        OUT / "logs/fetch/{key}.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step,
    shell:
        "{params.step:q} fetch {wildcards.key} > {log:q}"
