"""Pickled pipelines name this module for their encoding."""

from optifeat.study.evaluation.preprocessing import Encoding

__all__ = ["Encoding"]
