rule score:
    """Score the stored predictions of every planned cell."""
    input:
        graph.plan,
        all_fits,
    output:
        layout.scores,
        layout.record,
    log:
        layout.log("score"),
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: graph.score_command(),
    shell:
        "{params.command:q} > {log:q}"


rule build_report:
    """Build the tables, the figures and the page from the scores."""
    input:
        layout.scores,
        layout.record,
    output:
        layout.page,
    log:
        layout.log("report"),
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: graph.report_command(),
    shell:
        "{params.command:q} > {log:q}"
