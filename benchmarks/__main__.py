"""Measure optifeat beside its peers. docs/performance.md holds the results.

python -m benchmarks                 every subset
python -m benchmarks core wide       some of them
python -m benchmarks calibration     a script of this folder, followed by its own arguments
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.speed import core, grid_search, kernel_scores, nca, next_model, peers, scale
from benchmarks.speed.measuring import describe_machine, in_fresh_process

SUBSETS = {
    "core": core.one_thread,
    "threads": core.two_threads,
    "nca-samples": nca.samples,
    "nca": nca.whole_tables,
    "kernel-scores": kernel_scores.compare,
    "next-model": next_model.compare,
    "letter": scale.letter,
    "million": scale.million,
    "wide": scale.wide,
    "grid-search": grid_search.compare,
    "peers": peers.compare,
}
SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[!_]*.py"))}
SCRIPTS["calibration"] = Path(__file__).with_name("calibration")


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in SCRIPTS:
        sys.exit(subprocess.call([sys.executable, SCRIPTS[sys.argv[1]], *sys.argv[2:]]))
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"scripts: {', '.join(SCRIPTS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("subsets", nargs="*", metavar="subset", help=", ".join(SUBSETS))
    names = parser.parse_args().subsets or list(SUBSETS)
    if unknown := [name for name in names if name not in SUBSETS]:
        parser.error(f"no subset is called {unknown[0]!r}. Choose from {', '.join(SUBSETS)}.")
    print(describe_machine(), flush=True)
    for name in names:
        print(f"\n## {name}\n\n{SUBSETS[name].__doc__}\n", flush=True)
        # A child inherits its parent's peak memory, so this process must stay small.
        in_fresh_process(SUBSETS[name])


if __name__ == "__main__":
    main()
