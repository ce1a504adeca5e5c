import itertools

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from gad_bench.core.dataset import Dataset
from gad_bench.core.errors import InputError
from gad_bench.protocols.protocol import Protocol
from gad_bench.protocols.training_set import draw_training_set
from gad_bench.tasks import load_task
from tests.random_graphs import random_graphs

RAW = np.random.default_rng(0).permutation(np.repeat([2, -1, 10], [60, 25, 40]))
GRAPHS = random_graphs(0, len(RAW))


def splits(anomaly=-1, raw=RAW, **protocol):
    dataset = Dataset(samples=GRAPHS, labels=raw.astype(str), anomaly=anomaly)
    return load_task("detection").splits(dataset, Protocol(**protocol))


@pytest.mark.parametrize(("labels", "seed", "anomaly"), [("minority", 1, -1), ("ubgold", 0, 2)])
def test_folds_are_scikit_learns_on_the_raw_labels(labels, seed, anomaly):
    expected = StratifiedKFold(5, shuffle=True, random_state=seed).split(RAW, RAW)
    found = splits({"minority": -1, "ubgold": 2}, labels=labels)
    for split, (train, test) in zip(found, expected, strict=True):
        assert split.test.tolist() == test.tolist()
        assert split.train.tolist() == train[RAW[train] != anomaly].tolist()


@pytest.mark.parametrize(
    "axis", [{"train_fraction": [0.05, 0.25, 0.5, 1]}, {"contamination": [0, 0.04, 0.08, 0.16]}]
)
def test_training_sets_nest_and_the_test_set_stays(axis):
    ((key, values),) = axis.items()
    for smaller, larger in itertools.pairwise(splits(**{key: value})[2] for value in values):
        assert set(smaller.train) < set(larger.train)
        assert smaller.test.tolist() == larger.test.tolist()
        assert not set(larger.train) & set(larger.test)


@pytest.mark.parametrize(
    ("anomalies", "fraction", "rate", "expected"),
    [
        (50, 1, 0.08, (92, 8, 0)),
        (50, 0.5, 0.08, (46, 4, 0)),
        (4, 1, 0.16, (21, 4, 71)),
        (0, 0.001, 0, (1, 0, 0)),
    ],
)
def test_counts_worked_out_by_hand(anomalies, fraction, rate, expected):
    train, counts = draw_training_set(np.arange(92), 100 + np.arange(anomalies), fraction, rate, seed=0)
    assert (counts["train_normals"], counts["train_anomalies"], counts["dropped_normals"]) == expected
    assert (np.sum(train < 100), np.sum(train >= 100)) == expected[:2]


def test_the_smallest_class_is_the_default_anomaly():
    assert [split.train.tolist() for split in splits(None)] == [
        split.train.tolist() for split in splits("-1.0")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anomaly": 7}, r"has label 7. Set dataset.anomaly to one of: -1 \(25\), 10 \(40\), 2 \(60\)"),
        ({"anomaly": None, "labels": "ubgold"}, "Set dataset.anomaly"),
        ({"labels": "minorty"}, "Did you mean 'minority'"),
        ({"contamination": 0.5}, r"cannot be reached: it is a share in \[0, 0.5\)"),
        ({"contamination": "8%"}, "contamination must be a number"),
        ({"train_fraction": 0}, r"not a share in \(0, 1\]"),
        ({"data_seed": -1}, "data_seed must be a whole number"),
        ({"raw": np.where(np.arange(125) < 3, -1, 0)}, "would hold one class only"),
        ({"raw": np.full(125, -1)}, "has one class"),
    ],
)
def test_bad_protocols_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        splits(**options)


def test_a_rate_needs_anomalies_to_train_on():
    with pytest.raises(InputError, match="the training fold has no anomalies"):
        draw_training_set(np.arange(9), np.arange(0), 1, 0.04, seed=0)
