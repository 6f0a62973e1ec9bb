"""Outputs for a picture, in which training rows should look as new rows would."""

from typing import Any

from sklearn.pipeline import Pipeline


def transform_as_new(model: Any, X: Any) -> Any:
    """Transform X. If the last step can cross-fit, its training rows get those outputs."""
    if isinstance(model, Pipeline) and hasattr(model[-1], "_transform_as_new"):
        return model[-1]._transform_as_new(model[:-1].transform(X) if len(model) > 1 else X)
    return getattr(model, "_transform_as_new", model.transform)(X)
