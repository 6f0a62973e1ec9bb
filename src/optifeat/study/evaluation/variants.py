"""A swept method's one result: in each split, that of the variant that did best on inner folds.

It is what tuning the parameter would give, but needs no fit of its own.
"""

import json
from collections import defaultdict
from dataclasses import replace

from optifeat.study.cell import AUTO, UNSOUND, CellKey, CellResult, variant_params


def choose_variants(
    results: dict[CellKey, CellResult], variants: list[str]
) -> dict[CellKey, CellResult]:
    """Return a result with no variant wherever all the `variants` have one."""
    by_key: dict[CellKey, dict[str, CellResult]] = defaultdict(dict)
    for key, result in results.items():
        if key.variant:
            by_key[key._replace(variant="")][key.variant] = result
    return {
        key: _chosen(key, {variant: own[variant] for variant in variants})
        for key, own in by_key.items()
        if len(own) == len(variants)
    }


def _chosen(key: CellKey, by_variant: dict[str, CellResult]) -> CellResult:
    scored = {variant: one for variant, one in by_variant.items() if one.has_predictions}
    failures = [one for one in by_variant.values() if one.status in UNSOUND]
    if not scored:
        return (failures or list(by_variant.values()))[0]

    def merit(variant: str) -> tuple[float | None, int]:
        """A tie goes to the narrower result, and then to the first value."""
        one = scored[variant]
        return one.inner_score, -(one.width or 0) if key.dimension == AUTO else 0

    variant = max(scored, key=merit)
    best, warnings = scored[variant], [scored[variant].warning]
    if failures:
        warnings.append(
            f"{len(failures)} of {len(by_variant)} variants failed: {failures[0].reason}"
        )
    others_seconds = sum(one.inner_seconds or 0 for one in scored.values() if one is not best)
    return replace(
        best,
        tuned=json.dumps(variant_params(variant) | json.loads(best.tuned or "{}")),
        fit_seconds=(best.fit_seconds or 0) + others_seconds,
        warning="; ".join(filter(None, warnings)),
    )
