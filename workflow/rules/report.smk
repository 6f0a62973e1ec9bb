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
    retries: RETRIES
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing("mem_mb", 1500, per_cell=0.003),
        runtime=growing("runtime", 10, per_cell=5e-05),
    params:
        step=untracked(STEP),
        root=untracked(OUT),
    shell:
        "{params.step:q} score --root={params.root:q} --plan={input.plan:q} > {log:q}"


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
    retries: RETRIES
    conda:
        environment
    threads: 1
    resources:
        mem_mb=like_the_largest_job("mem_mb"),
        runtime=like_the_largest_job("runtime"),
    params:
        step=untracked(STEP),
        root=untracked(OUT),
        study_folder=untracked(study_run.study_folder),
    shell:
        "{params.step:q} importance --root={params.root:q} --plan={input.plan:q} "
        "--study-folder={params.study_folder:q} > {log:q}"


rule build_report:
    """Build the tables, the figures and the page from the scores."""
    input:
        OUT / "scores.csv",
        OUT / "study.json",
        [OUT / "importance.json"] * study_run.study.report.importance,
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
    retries: RETRIES
    conda:
        environment
    threads: 1
    resources:
        mem_mb=growing("mem_mb", 2000, per_cell=0.003),
        runtime=growing("runtime", 10, per_cell=5e-05),
    params:
        step=untracked(STEP),
        root=untracked(OUT),
        copy_to=untracked(study_run.study.report.copy_to or ""),
    shell:
        "{params.step:q} report --root={params.root:q} --gallery={output.gallery:q} "
        "--copy-to={params.copy_to:q} > {log:q}"
