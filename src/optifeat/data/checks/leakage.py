"""Finding out whether one column gives the class away."""

import numpy as np
import pandas as pd

from optifeat.data.checks.column import Column, crosstab, has_one_value, sampling_step

# With fewer errors than this to remove, any column can do so by chance.
_MIN_BASELINE_ERRORS = 10
# A column leaks if it leaves at most this share of the errors of always guessing the largest class.
_MAX_ERRORS_LEFT = 0.02
_QUANTILE_ROWS = 2_000


def leaks_class(column: Column, classes: np.ndarray, cases: np.ndarray | None) -> bool:
    """`cases` numbers the rows that count as one piece of evidence, such as a patient's."""
    class_sizes = np.bincount(classes)
    baseline_errors = len(classes) - class_sizes.max()
    if baseline_errors < _MIN_BASELINE_ERRORS:
        return False
    rows_per_case = 1.0 if cases is None else len(cases) / (cases.max() + 1)

    def has_few_errors(rows: np.ndarray | slice) -> bool:
        """Give each value its most frequent class, and count the errors in these rows."""
        if column.is_discrete:
            codes = column.codes[rows]
        else:
            codes = pd.factorize(column.values[rows], sort=True)[0]
        values, labels, counts = crosstab(codes, classes[rows])
        order = np.argsort(values * len(codes) - counts, kind="stable")
        modes = order[np.diff(values, prepend=-2) > 0]
        # A value seen in one case would always be right, so it counts as an error, unless the
        # values are numbers and the classes lie in ranges of them.
        is_single = counts[modes] == 1
        if cases is not None:
            is_single |= has_one_value(cases[rows], by=codes - values[0])
        unproven = counts[modes][is_single].sum()
        if column.is_numeric:
            predicted = labels[modes]
            n_ranges = np.count_nonzero(np.diff(predicted)) + 1
            extra_ranges = n_ranges - np.count_nonzero(np.bincount(predicted))
            unproven = min(unproven, extra_ranges * rows_per_case)
        errors = len(codes) - counts[modes].sum() + unproven
        return bool(errors <= _MAX_ERRORS_LEFT * baseline_errors)

    # The rows in a range of values never have more errors than all rows have. So a narrow range
    # clears nearly every column of fractions, with no need to sort the rest.
    if not column.is_discrete:
        rows = _amid_smaller_classes(column.values, classes, class_sizes.argmax())
        if len(rows) and not has_few_errors(rows):
            return False
    return has_few_errors(slice(None))


def _amid_smaller_classes(values: np.ndarray, classes: np.ndarray, largest: np.intp) -> np.ndarray:
    """Return the rows in the range of values that holds the middle tenth of the other classes."""
    step = sampling_step(len(classes), _QUANTILE_ROWS)
    sample = np.sort(values[::step][(classes[::step] != largest) & ~np.isnan(values[::step])])
    if not len(sample):
        return np.array([], int)
    low, high = sample[int(0.45 * len(sample))], sample[int(0.55 * len(sample))]
    return np.flatnonzero((low <= values) & (values <= high))
