"""Measure optifeat beside its peers. The manual holds the results.

python -m benchmarks                 list the benchmarks
python -m benchmarks core wide       run some subsets of speed/
python -m benchmarks calibration     run a script of this folder, followed by its own arguments
"""

import ast
import subprocess
import sys
from pathlib import Path

from benchmarks.speed import core, grid_search, kernel_scores, nca, next_model, parts, peers, scale
from benchmarks.speed.measuring import describe_machine, in_fresh_process

SUBSETS = {
    "core": core.one_thread,
    "threads": core.two_threads,
    "nca-samples": nca.samples,
    "nca": nca.whole_tables,
    "kernel-scores": kernel_scores.compare,
    "next-model": next_model.compare,
    "parts": parts.compare,
    "letter": scale.letter,
    "million": scale.million,
    "wide": scale.wide,
    "grid-search": grid_search.compare,
    "peers": peers.compare,
}
SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[!_]*.py"))}
SCRIPTS["calibration"] = Path(__file__).with_name("calibration")


def listing() -> str:
    about = {name: work.__doc__ for name, work in SUBSETS.items()}
    for name, path in SCRIPTS.items():
        source = path / "__main__.py" if path.is_dir() else path
        about[name] = ast.get_docstring(ast.parse(source.read_bytes()))
    lines = (f"  {name:<22} {str(text).splitlines()[0]}" for name, text in about.items())
    return "\n".join([str(__doc__), *lines])


def main(names: list[str]) -> None:
    if names and names[0] in SCRIPTS:
        sys.exit(subprocess.call([sys.executable, SCRIPTS[names[0]], *names[1:]]))
    if unknown := [name for name in names if name not in SUBSETS]:
        sys.exit(f"{listing()}\n\nNo subset is called {unknown[0]!r}.")
    if not names:
        return print(listing())
    print(describe_machine(), flush=True)
    for name in names:
        print(f"\n## {name}\n\n{SUBSETS[name].__doc__}\n", flush=True)
        # A child inherits its parent's peak memory, so this process must stay small.
        in_fresh_process(SUBSETS[name])


if __name__ == "__main__":
    main(sys.argv[1:])
