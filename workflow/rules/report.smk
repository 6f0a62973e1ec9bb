rule score:
    """Score the stored predictions of every planned cell."""
    input:
        all_results,
        plan=PLAN,
    output:
        report(OUT / "scores.csv", caption="../report/scores.rst", category="Scores"),
        OUT / "study.json",
    log:
        OUT / "logs/score.log",
    retries: invocation.retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(1500, per_cell=0.003),
        runtime=growing(10, per_cell=5e-05),
    params:
        step=step,
    shell:
        "{params.step:q} score > {log:q}"


rule importance:
    """Refit the recommended pipeline on a few splits, and shuffle each column of their test rows."""
    input:
        OUT / "scores.csv",
        OUT / "study.json",
        plan=PLAN,
    output:
        OUT / "importance.json",
    log:
        OUT / "logs/importance.log",
    retries: invocation.retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=like_the_largest_job("mem_mb"),
        runtime=like_the_largest_job("runtime"),
    params:
        step=step,
    shell:
        "{params.step:q} importance > {log:q}"


rule picture:
    """Place a table's rows in two dimensions, each with its held-out prediction."""
    input:
        OUT / "scores.csv",
        OUT / "study.json",
        plan=PLAN,
    output:
        OUT / "dots.json",
    log:
        OUT / "logs/picture.log",
    retries: invocation.retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=like_the_largest_job("mem_mb"),
        runtime=like_the_largest_job("runtime"),
    params:
        step=step,
    shell:
        "{params.step:q} picture > {log:q}"


rule build_report:
    """Build the tables, the figures and the page from the scores."""
    input:
        OUT / "scores.csv",
        OUT / "study.json",
        [OUT / "importance.json"] * frozen.study.report.importance,
        [OUT / "dots.json"] * frozen.study.report.picture,
    output:
        report(OUT / "report.html", caption="../report/page.rst", category="Report"),
        gallery=report(
            directory(OUT / "work/gallery"),
            patterns=["{name}.{kind,(png|csv)}"],
            caption="../report/gallery.rst",
            category="Tables and figures",
            subcategory="{kind}",
        ),
    log:
        OUT / "logs/report.log",
    retries: invocation.retries
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing(2000, per_cell=0.003),
        runtime=growing(10, per_cell=5e-05),
    params:
        step=step,
    shell:
        "{params.step:q} report > {log:q}"
