"""Write down what a release offers and stores, for the tests that hold later ones to it.

    PYTHONPATH=RELEASE/src python tests/releases/record.py tests/releases/COMMIT

It uses public names alone, so that it runs under any release.
"""

import gzip
import importlib
import inspect
import json
import pickle
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
import typer

import optifeat
from optifeat import criteria, families
from optifeat.cli import app

MODULES = ["", ".families", ".criteria", ".metrics", ".stats", ".plots"]
STUDY = """\
output: out
protocol: {splits: 2}
dimensions: [1, auto]
datasets:
  shop: {path: shop.csv, target: bought}
methods:
  lda: {}
  spca: {}
  kernel: {estimator: sklearn.decomposition.KernelPCA, dimensions: [1]}
classifiers:
  knn: {}
  logistic: {tune: {C: [0.1, 1]}}
"""


def parameters(function):
    """List each parameter's name, kind and default."""
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in inspect.signature(function).parameters.values()
    ]


def python_names():
    found = {}
    for module in (importlib.import_module(f"optifeat{suffix}") for suffix in MODULES):
        for name in getattr(module, "__all__", [n for n in dir(module) if n.startswith("plot_")]):
            if inspect.ismodule(value := getattr(module, name)):
                continue
            found[path := f"{module.__name__}.{name}"] = parameters(value)
            for member, method in inspect.getmembers(value, inspect.isfunction):
                if member[0] != "_" and method.__module__.startswith("optifeat"):
                    found[f"{path}.{member}"] = parameters(method)
    return found


def command_line():
    return {
        f"{name} {flag if flag[0] == '-' else position}": [one.required, repr(one.default)]
        for name, command in typer.main.get_command(app).commands.items()
        for position, one in enumerate(command.params)
        for flag in [*one.opts, *one.secondary_opts]
    }


def study_keys():
    """Map each key of the study file, such as `datasets.*.target`, to its default and choices."""
    path = Path(optifeat.__file__).parent / "workflow/schemas/config.schema.json"
    schema, found = json.loads(path.read_text("utf-8")), {}

    def walk(node, place):
        own = found.setdefault(place, {"choices": []})
        own["choices"] += node.get("enum", [])
        if "default" in node and not isinstance(node["default"], dict):
            own["default"] = node["default"]
        if (name := node.get("$ref", "").rpartition("/")[2]) not in ("", "JsonValue"):
            walk(schema["$defs"][name], place)
        for option in node.get("anyOf", []):
            walk(option, place)
        for key, child in node.get("properties", {}).items():
            walk(child, f"{place}.{key}".lstrip("."))
        if isinstance(entry := node.get("additionalProperties"), dict):
            walk(entry, f"{place}.*")

    walk(schema, "")
    return found


def answers(model, X):
    methods = ("transform", "predict", "predict_proba", "decision_function")
    return {name: np.asarray(getattr(model, name)(X)) for name in methods if hasattr(model, name)}


def estimators():
    tanh, kernels = (
        families.TanhFeatures(),
        families.ConvolutionFeatures(kernel_size=2, image_shape=(3, 3)),
    )
    classes = (getattr(optifeat, name) for name in optifeat.__all__)
    return [
        *(
            kind()
            for kind in classes
            if hasattr(kind, "fit") and kind is not optifeat.LearnedTransform
        ),
        optifeat.MinimumRiskClassifier(tanh),
        optifeat.MinimumRiskClassifier(kernels),
        optifeat.LearnedTransform(families.Scaling(), criteria.ParzenLoss()),
    ]


def main(folder):
    folder.mkdir()
    surface = {"python": python_names(), "commands": command_line(), "study": study_keys()}
    lines = (f"{json.dumps(part)}: {one_a_line(found)}" for part, found in surface.items())
    (folder / "surface.json").write_text("{" + ",\n".join(lines) + "}\n")

    random = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = random.normal(size=(40, 9)) + np.outer(y, np.linspace(0, 2, 9))
    shop = pd.DataFrame(X[:, -2:].round(2), columns=["age", "spend"])
    shop["town"] = random.choice(["Oslo", "Bonn", None], 40)
    shop.assign(bought=np.array(["no", "yes"])[y]).to_csv(folder / "shop.csv", index=False)
    (study := folder / "study.yaml").write_text(STUDY)
    optifeat.run_study(study)
    for path in ("figures", "tables", "logs", ".snakemake", "work/gallery"):
        shutil.rmtree(folder / "out" / path, ignore_errors=True)
    for path in ("report.html", "README.md", "report-files.txt"):
        (folder / "out" / path).unlink()

    with warnings.catch_warnings(action="ignore"):
        fitted = [(model.fit(X, y), X) for model in estimators()]
    fitted += [
        (optifeat.fit_pipeline(study, method, classifier=classifier), shop)
        for method in ("raw", "lda", "spca", "kernel")
        for classifier in (None, "knn", "logistic")
    ]
    # Only the models are pickled with their classes, which keeps pandas free to change.
    models = [(pickle.dumps(model), rows is shop, answers(model, rows)) for model, rows in fitted]
    stored = {"scikit-learn": sklearn.__version__, "X": X, "y": y, "models": models}
    (folder / "models.pickle.gz").write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))


def one_a_line(found):
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
    return "{\n" + ",\n".join(entries) + "\n}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
