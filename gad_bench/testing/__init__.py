"""The conformance suite that every shipped detector passes, for your own too."""

from gad_bench.testing.classifiers import check_classifier
from gad_bench.testing.conformance import check_detector

__all__ = ["check_classifier", "check_detector"]
