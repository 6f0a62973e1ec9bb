rule score:
    """Score the stored predictions of every planned cell."""
    input:
        graph.plan,
        all_results,
    output:
        report(layout.scores, caption="../report/scores.rst", category="Scores"),
        layout.record,
    log:
        layout.log("score"),
    retries: job_retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(1500, per_cell=0.003),
        runtime=growing(10, per_cell=5e-05),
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
        report(layout.page, caption="../report/page.rst", category="Report"),
        report(
            directory(layout.gallery),
            patterns=["{name}.{kind,(png|csv)}"],
            caption="../report/gallery.rst",
            category="Tables and figures",
            subcategory="{kind}",
        ),
    log:
        layout.log("report"),
    retries: job_retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(2000, per_cell=0.003),
        runtime=growing(10, per_cell=5e-05),
    params:
        command=lambda wildcards, output: graph.report_command(),
    shell:
        "{params.command:q} > {log:q}"
