"""Storing the splits that every method will see."""

from optifeat.data.table import read_table
from optifeat.errors import InputError, about
from optifeat.study.config.model import Study
from optifeat.study.keys import Keys
from optifeat.study.splits.split_file import DataSummary, read_summary, write_splits
from optifeat.study.splits.splitting import make_splits
from optifeat.study.store.layout import Layout


def split_all(study: Study, keys: Keys, layout: Layout) -> dict[str, DataSummary]:
    """Split each table that is newer than its splits, and name every one that cannot be split."""
    errors = []
    for name, dataset in study.datasets.items():
        table, target = layout.table(keys.tables[name]), layout.splits(keys.splits[name])
        if target.exists() and target.stat().st_mtime_ns >= table.stat().st_mtime_ns:
            continue
        settings = study.protocol_of(name), dataset.max_rows, study.needs_halves
        try:
            with about(f"datasets.{name}"):
                write_splits(target, *make_splits(name, read_table(table), *settings))
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))
    return {name: read_summary(layout.splits(keys.splits[name])) for name in study.datasets}
