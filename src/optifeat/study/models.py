"""Fitted pipelines, kept in the output folder under a digest of all that they depend on."""

from collections.abc import Callable

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from optifeat.data.table import Table
from optifeat.files import atomic_path, slug
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.pipeline import fit_on_table, known_name, training_rows
from optifeat.study.store.code_digest import code_digest
from optifeat.study.store.fingerprints import code_behind_metrics, spec_digest
from optifeat.study.store.layout import Layout


def cached_pipeline(
    study: Study,
    dataset: str,
    table: Table,
    method: str,
    dimension: str | None,
    classifier: str | None,
    say: Callable[[str], None],
) -> Pipeline:
    """Return the stored pipeline, or fit and store it.

    By default the classifier is the method's first.
    """
    study = study.for_task(table.task)
    classifiers = study.classifier_specs(known_name("method", method, study.methods))
    classifier = known_name("classifier", classifier or next(iter(classifiers)), classifiers)
    entry, data = study.methods[method], study.datasets[dataset]
    key = digest(
        [dataset, table.digest, table.notations, table.label_type],
        [data.missing, data.decimal, data.dates],
        [
            data.max_rows,
            data.loss_matrix,
            study.metric,
            code_behind_metrics(study.user_metrics),
            study.scaling_of(dataset, method),
        ],
        study.protocol_of(dataset).model_dump(include={"seed", "inner_folds", "inner_rows"}),
        most := training_rows(study, method, classifier),
        [dimension or study.dimensions_of(dataset, method), entry.width_param(method)],
        [entry.is_nested(method), spec_digest(entry.spec(method))],
        [spec_digest(classifiers[classifier]), code_digest([fit_on_table.__module__])],
    )
    path = Layout(study.output).model(f"{slug(method)}-{slug(classifier)}-{key}")
    if path.exists():
        try:
            pipeline = joblib.load(path)
        except Exception:  # A damaged pickle can raise any error.
            say(f"{path} is damaged, and will be made again.")
        else:
            say(f"Using the model in {path}")
            return pipeline

    say(f"Fitting {method} with {classifier} on {min(len(table.labels), most or np.inf):,} rows.")
    pipeline = fit_on_table(study, dataset, table, method, dimension, classifier)
    try:
        with atomic_path(path) as scratch:
            joblib.dump(pipeline, scratch)
    except Exception as error:  # Whatever keeps it from being stored, it can still predict.
        say(f"Warning: The model could not be stored, and will be fitted again next time: {error}")
    else:
        say(f"The model is {path}")
    return pipeline
