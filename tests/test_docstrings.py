"""What `help()` shows is complete and true."""

import doctest
import importlib
import inspect
import re

import matplotlib.pyplot as plt
import pytest
from sklearn.datasets import load_wine

import optifeat
from optifeat import criteria, families

MODULES = ["", ".families", ".criteria", ".metrics", ".stats", ".plots"]
# For subclassing, which docs/extending.md shows.
BASES = [families.Family, criteria.Criterion, criteria.Evaluation]
# They run a study, and docs/own-data.md has their examples.
OF_STUDIES = [optifeat.compare, optifeat.fit_pipeline, optifeat.run_study]
PUBLIC = {
    name: one
    for module in (importlib.import_module(f"optifeat{end}") for end in MODULES)
    for name in module.__all__
    if callable(one := getattr(module, name)) and one not in BASES
}


def entries(thing, title):
    """Return the type and the meaning of each name in a section."""
    section = re.search(rf"^{title}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(thing), re.S | re.M)[1]
    found = re.findall(r"^\**(\w+) : (.+)((?:\n    .+)*)", section, re.M)
    return {name: (kind, meaning) for name, kind, meaning in found}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_has_its_meaning_and_its_default(name):
    documented = entries(PUBLIC[name], "Parameters")
    parameters = inspect.signature(PUBLIC[name]).parameters
    assert list(documented) == list(parameters)
    for key, (kind, meaning) in documented.items():
        default = parameters[key].default
        expected = "" if default is inspect.Parameter.empty else repr(default).replace("'", '"')
        assert meaning and kind.partition(", default=")[2] == expected, key


@pytest.mark.parametrize("name", [name for name, one in PUBLIC.items() if one not in OF_STUDIES])
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert attempted and not failed


@pytest.mark.parametrize("name", [name for name, one in PUBLIC.items() if hasattr(one, "fit")])
def test_fitted_attributes_have_their_stated_shapes(name):
    X, y = load_wine(return_X_y=True, as_frame=name == "TablePreprocessor")
    arguments = {
        "LearnedTransform": {"family": families.Linear(2), "criterion": criteria.LinearRisk()},
        "AutoTransform": {"linear": True},
    }
    model = PUBLIC[name](**arguments.get(name, {})).fit(X[::3], y[::3])
    sizes = {"n_samples": len(X[::3]), "n_features": X.shape[1], "n_classes": 3, "n_tasks": 1}
    if hasattr(model, "transform"):
        sizes["n_components"] = model.transform(X).shape[1]
    for key, (kind, _) in entries(PUBLIC[name], "Attributes").items():
        value, shape = getattr(model, key), re.search(r"shape \((.*?),?\)", kind)
        if shape and shape[1] != "n_steps":
            assert value.shape == tuple(sizes[axis] for axis in shape[1].split(", ")), key
