"""The `optifeat` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import optifeat
from optifeat.errors import InputError
from optifeat.runner.launch import launch
from optifeat.runner.messages import BAD_INPUT, complain, say

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        complain(error)
        raise typer.Exit(BAD_INPUT) from None


def _show_version(asked: bool) -> None:
    if asked:
        print(f"optifeat {optifeat.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Compare feature transforms on labelled tables, and test whether they helped."""


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context, study: Annotated[Path, typer.Argument(help="A study file (YAML).")]
) -> None:
    """Run a study on all cores. Further options go to Snakemake, such as --cores 2 or -n."""
    with _without_traceback():
        raise typer.Exit(launch(study, context.args))


@app.command()
def report(folder: Annotated[Path, typer.Argument(help="A study's output folder.")]) -> None:
    """Rebuild the tables, figures and page from stored scores."""
    from optifeat.report.folder import build_report  # Plotting code is slow to load.

    with _without_traceback():
        say(build_report(folder))
