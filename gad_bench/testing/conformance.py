"""What a benchmark relies on in a detector, checked on generated data."""

import copy
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from gad_bench.core.dataset import Dataset
from gad_bench.core.detector import seed_globals, seed_method
from gad_bench.evaluation.ranking import ranking_metrics
from gad_bench.protocols.protocol import Protocol, Split
from gad_bench.tasks import load_task
from gad_bench.tasks.base import checked_scores
from gad_bench.testing.scenario import Scenario

LEAST_AUROC = 0.9


def check_detector(detector: Any, kind: str | None = None) -> None:
    """Raise `AssertionError`, with the reason, unless the unfitted `detector` conforms.

    It is checked on `kind`, or on every kind that it declares. It is copied, and so stays unfitted.
    """
    for name in [kind] if kind else getattr(detector, "kinds", ["graphs"]):
        _check(detector, import_module(f"gad_bench.testing.{name}").SCENARIO)


def _check(detector: Any, scenario: Scenario) -> None:
    dataset = scenario.dataset()
    split = load_task(scenario.task).splits(dataset, Protocol())[0]
    test = dataset.samples.take(split.test)
    fitted = _fit(detector, scenario, dataset, split)
    scores = checked_scores(fitted, test)
    scale = float(np.abs(scores).max())

    # The second fit differs in the test labels and in nothing else, so it checks two things.
    labels = dataset.labels.copy()
    labels[split.test] = np.roll(labels[split.test], len(split.test) // 2)
    again = checked_scores(_fit(detector, scenario, replace(dataset, labels=labels), split), test)
    _expect(again, scores, 0, "A second fit with seed 0, and other test labels, gave other scores")
    _expect(checked_scores(fitted, test), scores, 0, "Scoring the same samples again gave other scores")

    for samples in (test, scenario.awkward()):
        together = checked_scores(fitted, samples)
        for position, least, own_position in scenario.alone(samples):
            alone = checked_scores(fitted, least)[own_position]
            _expect(alone, together[position], scale, "A sample scored differently alone and in a batch")
    renumbered = checked_scores(fitted, scenario.renumbered(test))
    _expect(renumbered, scores, scale, "Renumbering the parts of a sample changed its score")

    for anomaly in getattr(detector, "detects", ("local", "global")):
        samples, is_planted = scenario.planted(anomaly)
        auroc = ranking_metrics(is_planted, checked_scores(fitted, samples))["auroc"]
        if auroc < LEAST_AUROC:
            raise AssertionError(
                f"Planted {anomaly} anomalies got AUROC {auroc:.2f}, under {LEAST_AUROC}. Larger scores must "
                f"be more anomalous. If it is not meant to find these, leave '{anomaly}' out of `detects`."
            )


def _fit(detector: Any, scenario: Scenario, dataset: Dataset, split: Split) -> Any:
    method = copy.deepcopy(detector)
    seed_method(method, 0)
    seed_globals(0)
    load_task(scenario.task).fit(method, dataset.samples.take(split.train), dataset.labels[split.train])
    return method


def _expect(found: Any, expected: Any, scale: float, problem: str) -> None:
    """Equal, or with a `scale`, equal but for float32 rounding."""
    if not np.allclose(found, expected, rtol=1e-3 if scale else 0, atol=1e-4 * scale):
        raise AssertionError(f"{problem}: they differ by up to {np.abs(found - expected).max():.3g}.")
