"""The `optifeat` command. Each subcommand imports what it needs, so that the others start fast."""

import csv
import re
import shutil
import signal
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import optifeat
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.runner.launch import AlreadyShown, RunFailed, launch
from optifeat.runner.messages import BAD_INPUT, complain, say
from optifeat.study.config.loading import load_study, with_suites_expanded
from optifeat.study.config.template import write_example
from optifeat.study.estimators.spec import allow_imports_from
from optifeat.study.metrics import METRICS, checked_name
from optifeat.study.store.layout import Layout

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)

Study = Annotated[Path, Argument(help="A study file (YAML).")]
Folder = Annotated[Path, Argument(help="A study's output folder.")]
NewRows = Annotated[Path, Argument(help="New rows, with the data set's columns.")]
Method = Annotated[str, Option(help="One of the study's methods.")]
Output = Annotated[Path, Option(help="The CSV file to write.")]
Dataset = Annotated[str | None, Option(help="Needed if the study has several.")]
Dimension = Annotated[str | None, Option(help="A number, auto or full.")]
AllowShift = Annotated[
    bool, Option("--allow-shift", help="Go on even if most rows lie outside the training range.")
]
Names = list[str] | None
Keep = Annotated[Names, Option(help="Columns to copy, such as ids, with commas between.")]


def _names(lists: Names) -> list[str]:
    """Split at commas, as in CSV: a name that holds one goes in double quotes."""
    rows = csv.reader(lists or [], skipinitialspace=True)
    return list(dict.fromkeys(name.strip() for row in rows for name in row if name.strip()))


def _costs(entries: list[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(cost) for name, cost in (e.rsplit("=", 1) for e in entries)}
    except ValueError:
        raise InputError("--costs: give each as CLASS=COST, such as yes=10.") from None


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except AlreadyShown:
        raise typer.Exit(BAD_INPUT) from None
    except (InputError, OSError) as error:
        complain(error)
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.")
        raise typer.Exit(128 + signal.SIGINT) from None
    except RunFailed as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None


@contextmanager
def _naming_options(names: Container[str]) -> Iterator[None]:
    """An error names a study file's keys, which this user would give as options."""

    def option(found: re.Match[str]) -> str:
        key, value = found["key"], found["value"]
        if key not in names:
            return found[0]
        name = key.replace("_", "-")
        if value in (None, "true", "false"):
            return f"`--{'no-' * (value == 'false')}{name}`"
        return f"`--{name} {value.strip('[]')}`"

    try:
        yield
    except InputError as error:
        raise type(error)(
            re.sub(r"`(?P<key>\w+)(: (?P<value>[^`]+))?`", option, str(error))
        ) from None


def _show_version(asked: bool) -> None:
    if asked:
        print(f"optifeat {optifeat.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Compare feature transforms on labelled tables, and test whether they helped."""
    # Like Ctrl-C, so that Snakemake is stopped too and cancels its jobs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _reading(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Where the file can be read in two ways")


@app.command()
def compare(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A table: CSV, xlsx, Parquet, ARFF and others.")],
    target: Annotated[str, Option(help="The column to predict: classes or a number.")],
    output: Annotated[
        Path | None, Option(help="The folder for the study and the report. By default, comparison.")
    ] = None,
    groups: Annotated[
        str | None, Option(help="A column, such as the patient, whose rows stay together.")
    ] = None,
    no_groups: Annotated[
        bool, Option("--no-groups", help="Split at random, even rows that belong together.")
    ] = False,
    order: Annotated[
        str | None, Option(help="A column of dates: train on the past, test on the future.")
    ] = None,
    test: Annotated[Path | None, Option(help="Test on this file's rows.")] = None,
    splits: Annotated[
        int | None, Option(min=1, help="Random 80/20 splits, or with --order, periods.")
    ] = None,
    drop: Annotated[Names, Option(help="Columns to leave out, with commas between.")] = None,
    use: Annotated[
        Names, Option(help="Columns to keep, though they look like ids or copies of the target.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            help=f"The score to choose, decide and rank by: {', '.join(METRICS)} or a scikit-learn "
            "scorer. By default rmse for a number, and for classes accuracy, or balanced accuracy "
            "if one has 90 % of the rows."
        ),
    ] = None,
    costs: Annotated[
        Names,
        Option(help="What it costs to miss a row of a class, such as yes=10. The default is 1."),
    ] = None,
    methods: Annotated[
        Names, Option(help="Shipped methods, in place of the quick ones. raw is always included.")
    ] = None,
    classifiers: Annotated[
        Names,
        Option(
            "--classifiers",
            "--regressors",
            help="Shipped models to follow every method. By default knn does, and a linear model, "
            "a forest and boosting run on the raw columns.",
        ),
    ] = None,
    budget: Annotated[
        float | None, Option(help="About how many seconds it may take. Slow pipelines give way.")
    ] = None,
    cores: Annotated[int | None, Option(min=1, help="By default, all.")] = None,
    task: Annotated[str | None, _reading("classification or regression.")] = None,
    nominal: Annotated[Names, _reading("Columns whose numbers are codes.")] = None,
    as_written: Annotated[Names, _reading("Columns whose spellings and -999 stay.")] = None,
    missing: Annotated[Names, _reading("More marks of no value.")] = None,
    decimal: Annotated[str | None, _reading("The decimal mark.")] = None,
    dates: Annotated[str | None, _reading("dmy, mdy or ymd.")] = None,
    separator: Annotated[str | None, _reading("The character between fields.")] = None,
    encoding: Annotated[str | None, _reading("The text encoding.")] = None,
    header: Annotated[bool | None, _reading("Whether a row names the columns.")] = None,
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None,
    hidden_rows: Annotated[str | None, _reading("read or skip, in a workbook.")] = None,
    transpose: Annotated[bool | None, _reading("Samples are in columns.", "--transpose")] = None,
    weights: Annotated[bool | None, _reading("Whether an ARFF file's row weights count.")] = None,
    allow_shift: Annotated[
        bool | None, _reading("The test file may lie outside the training range.", "--allow-shift")
    ] = None,
) -> None:
    """Say which transform and model to use on one table, and how sure that is."""
    from optifeat.one_table.question import Question
    from optifeat.one_table.race import run_comparison
    from optifeat.report.answer import Answer

    with _without_traceback():
        reading = {
            key: _names(list(value)) if isinstance(value, list | tuple) else value
            for key, value in context.params.items()
            if key in DataSpec.model_fields and value not in (None, (), [])
        }
        with _naming_options(context.params):
            question = Question(
                file,
                reading,
                test_file=test,
                metric=metric,
                costs=_costs(_names(costs)),
                splits=splits,
                methods=_names(methods),
                classifiers=_names(classifiers),
                no_groups=no_groups,
                budget=budget,
                cores=cores,
            )
            study = run_comparison(question, output or Path("comparison"))
        print(f"\n{Answer(study.parent).text(study)}")
        print(f"The report is {Layout(study.parent).page}, and the study to edit is {study}")


@app.command()
def init(folder: Annotated[Path, Argument(help="Where to write study.yaml.")]) -> None:
    """Write a commented study to edit."""
    with _without_traceback():
        print(f"Wrote {write_example(folder)}. Edit it, then use `optifeat run` on it.")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    study: Study,
    dry_run: Annotated[
        bool, Option("--dry-run", "--dryrun", help="Count the cells, jobs and cost (also -n).")
    ] = False,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Redo the cells that failed or timed out.")
    ] = False,
) -> None:
    """Run a study on all cores. Further options go to Snakemake: --cores 2, --profile slurm."""
    with _without_traceback():
        if str(study).startswith("-"):
            raise InputError("Name the study file first: optifeat run STUDY.yaml [options]")
        # Declared as a short option, -n would be picked out of Snakemake's -Rplan or -Ccores=1.
        if dry_run or "-n" in context.args:
            from optifeat.runner.status import dry_run_text

            allow_imports_from(study.absolute().parent)
            print(dry_run_text(with_suites_expanded(load_study(study)), retry_failed))
        elif layout := launch(study, context.args, retry_failed):
            print(f"The report is {layout.page}")


@app.command()
def status(folder: Folder) -> None:
    """Count the cells that are done, running, failed and left."""
    from optifeat.runner.status import status_text

    with _without_traceback():
        print(status_text(folder))


@app.command()
def report(
    folder: Folder,
    metric: Annotated[str | None, Option(help="Score the same predictions by this metric.")] = None,
) -> None:
    """Rebuild the tables, figures and page from stored results, even of an unfinished study."""
    from optifeat.replications import paper_preface
    from optifeat.report.folder import build_report
    from optifeat.runner.scoring import score_so_far

    with _without_traceback():
        metric = metric and checked_name(metric)
        score_so_far(Layout(folder), metric)
        if metric is not None:
            # With an output of the report's rule gone, the next run reports the study's own metric.
            shutil.rmtree(Layout(folder).gallery, ignore_errors=True)
        print(build_report(folder, metric=metric, preface=paper_preface))
        print(f"The report is {Layout(folder).page}")


@app.command()
def export(
    folder: Folder,
    output: Annotated[Path, Option(help="The bundle to write: a folder, or a file.zip.")],
    with_rows: Annotated[
        bool, Option("--with-rows", help="Include your own data files, and what shows their rows.")
    ] = False,
) -> None:
    """Write a bundle from which a reviewer can rerun a finished study."""
    from optifeat.sharing.export import export_bundle

    with _without_traceback():
        print(export_bundle(folder, output, with_rows))


@app.command()
def merge(
    folders: Annotated[list[Path], Argument(help="Two or more finished output folders.")],
    output: Annotated[Path, Option(help="The new folder.")],
) -> None:
    """Join studies that ran apart on the same data and splits, and build their report."""
    from optifeat.sharing.merge import merge_folders

    with _without_traceback():
        print(merge_folders(folders, output))
        print(f"The report is {Layout(output).page}")


@app.command()
def predict(
    study: Study,
    file: NewRows,
    output: Output,
    method: Annotated[str | None, Option(help="By default, the recommended pipeline.")] = None,
    classifier: Annotated[str | None, Option(help="By default, the method's first.")] = None,
    keep: Keep = None,
    dataset: Dataset = None,
    dimension: Dimension = None,
    allow_shift: AllowShift = False,
) -> None:
    """Fit a pipeline on all training rows, once, and write a new file's predictions."""
    from optifeat.cli.new_file import NewFile

    with _without_traceback():
        rows = NewFile(study, dataset, file, _names(keep), output, allow_shift)
        print(rows.predict(method, classifier, dimension))


@app.command()
def transform(
    study: Study,
    file: NewRows,
    method: Method,
    output: Output,
    keep: Keep = None,
    dataset: Dataset = None,
    dimension: Dimension = None,
    allow_shift: AllowShift = False,
) -> None:
    """Fit a method on all training rows, and write the transformed rows of a new file."""
    from optifeat.cli.new_file import NewFile

    with _without_traceback():
        print(
            NewFile(study, dataset, file, _names(keep), output, allow_shift).transform(
                method, dimension
            )
        )
