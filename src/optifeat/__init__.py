"""Feature transforms that make a table's target easier to predict."""

from typing import TYPE_CHECKING

from optifeat.lazy import lazy_exports
from optifeat.upgrade import models as _old_models

if TYPE_CHECKING:
    from optifeat import criteria, families
    from optifeat.data.preprocessor import TablePreprocessor
    from optifeat.estimators.auto import AutoTransform
    from optifeat.estimators.embedding import AutoEmbedding
    from optifeat.estimators.hda import HDA
    from optifeat.estimators.isonlfs import ISONLFS
    from optifeat.estimators.lda import LDA
    from optifeat.estimators.learned import LearnedTransform
    from optifeat.estimators.local_kernel import LocalKernelClassifier
    from optifeat.estimators.minimum_risk import MinimumRiskClassifier, MinimumRiskRegressor
    from optifeat.estimators.mmi import MMI
    from optifeat.estimators.mtr import MTR
    from optifeat.estimators.multitask import MultiTaskFeatures
    from optifeat.estimators.negentropy import NegentropyReduction
    from optifeat.estimators.spca import SPCA
    from optifeat.estimators.svm_selector import SVMFeatureSelector
    from optifeat.families.convolution import ConvolutionFeatures
    from optifeat.families.tanh import TanhFeatures
    from optifeat.one_table.notebook import compare
    from optifeat.runner.launch import run_study
    from optifeat.study.pipeline import fit_pipeline

__version__ = "0.1.0"

__all__ = [
    "HDA",
    "ISONLFS",
    "LDA",
    "MMI",
    "MTR",
    "SPCA",
    "AutoEmbedding",
    "AutoTransform",
    "ConvolutionFeatures",
    "LearnedTransform",
    "LocalKernelClassifier",
    "MinimumRiskClassifier",
    "MinimumRiskRegressor",
    "MultiTaskFeatures",
    "NegentropyReduction",
    "SVMFeatureSelector",
    "TablePreprocessor",
    "TanhFeatures",
    "compare",
    "criteria",
    "families",
    "fit_pipeline",
    "run_study",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "AutoEmbedding": "optifeat.estimators.embedding",
        "AutoTransform": "optifeat.estimators.auto",
        "ConvolutionFeatures": "optifeat.families.convolution",
        "HDA": "optifeat.estimators.hda",
        "ISONLFS": "optifeat.estimators.isonlfs",
        "LDA": "optifeat.estimators.lda",
        "LearnedTransform": "optifeat.estimators.learned",
        "LocalKernelClassifier": "optifeat.estimators.local_kernel",
        "MMI": "optifeat.estimators.mmi",
        "MTR": "optifeat.estimators.mtr",
        "MinimumRiskClassifier": "optifeat.estimators.minimum_risk",
        "MinimumRiskRegressor": "optifeat.estimators.minimum_risk",
        "MultiTaskFeatures": "optifeat.estimators.multitask",
        "NegentropyReduction": "optifeat.estimators.negentropy",
        "SPCA": "optifeat.estimators.spca",
        "SVMFeatureSelector": "optifeat.estimators.svm_selector",
        "TablePreprocessor": "optifeat.data.preprocessor",
        "TanhFeatures": "optifeat.families.tanh",
        "compare": "optifeat.one_table.notebook",
        "fit_pipeline": "optifeat.study.pipeline",
        "run_study": "optifeat.runner.launch",
        "criteria": "optifeat.criteria",
        "families": "optifeat.families",
    },
)

_old_models.install()
