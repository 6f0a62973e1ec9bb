"""The first step of an exported pipeline. Pickled pipelines name it, so it must stay here."""

import numpy as np
import pandas as pd

from optifeat.errors import InputError


def conform(rows: pd.DataFrame | np.ndarray, is_numeric: dict[str, bool]) -> pd.DataFrame:
    """Return the fitted columns, with nominal values as text even where pandas read numbers."""
    if not isinstance(rows, pd.DataFrame):
        rows = pd.DataFrame(rows, columns=list(is_numeric))
    rows = rows.rename(columns=str)
    if missing := [name for name in is_numeric if name not in rows.columns]:
        raise InputError(f"The rows lack these columns: {', '.join(missing)}.")
    return pd.DataFrame(
        {
            name: rows[name].astype(float) if numeric else _as_text(rows[name])
            for name, numeric in is_numeric.items()
        }
    )


def _as_text(column: pd.Series) -> pd.Series:
    def spelling(value: object) -> object:
        if pd.isna(value):
            return np.nan
        is_whole = isinstance(value, float) and value.is_integer()
        return f"{value:.0f}" if is_whole else str(value).strip()

    return pd.Series([spelling(value) for value in column], index=column.index, dtype=object)
