import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from gad_bench.core.dataset import Dataset
from gad_bench.core.errors import InputError
from gad_bench.protocols.protocol import Protocol
from gad_bench.protocols.twins import merged_groups, twin_classes
from gad_bench.tasks import load_task
from gad_bench.testing.graphs import SCENARIO, collect
from tests.random_graphs import as_networkx, random_graphs

SOURCES = np.random.default_rng(0).integers(50, size=120)
COPIES = Dataset(
    samples=SCENARIO.renumbered(random_graphs(0, 50, labels=50).take(SOURCES)),
    labels=(np.arange(120) % 3 == 0).astype(int).astype(str),
    anomaly=1,
)


def splits(dataset, **protocol):
    return load_task("detection").splits(dataset, Protocol(**protocol))


@pytest.mark.filterwarnings("ignore:The hashes produced")
@pytest.mark.parametrize("labels", [0, 2])
def test_twins_are_the_graphs_with_equal_hashes_in_networkx(labels):
    graphs = random_graphs(1, 150, labels=labels)
    hashes = [
        nx.weisfeiler_lehman_graph_hash(g, node_attr="label", iterations=12) for g in as_networkx(graphs)
    ]
    classes = twin_classes(graphs)
    assert len(set(classes)) == len(set(hashes)) == len(set(zip(classes, hashes, strict=True))) < len(graphs)


def test_equal_degrees_do_not_make_twins():
    path = list(itertools.pairwise(range(9)))
    assert len(set(twin_classes(collect([([*path, (stem, 9)], [0] * 10) for stem in (2, 3, 4)])))) == 3


def test_twin_share_counts_the_graphs_that_are_trained_on():
    for split in splits(COPIES, train_fraction=0.5):
        assert 0 < split.facts["twin_share"] == np.isin(SOURCES[split.test], SOURCES[split.train]).mean()


@pytest.mark.parametrize("groups", [None, np.minimum(np.arange(120), 110)])
def test_deduplicate_keeps_twins_and_groups_in_one_fold(groups):
    found = splits(replace(COPIES, groups=groups), deduplicate=True, contamination=0.2)
    assert sorted(np.concatenate([split.test for split in found])) == list(range(120))
    for split in found:
        assert split.facts["twin_share"] == 0
        for kept in (SOURCES, SOURCES if groups is None else groups):
            assert not set(kept[split.test]) & set(np.delete(kept, split.test))


def test_groups_chain_through_twins():
    merged = merged_groups(np.array([0, 0, 1, 1, 2]), np.array(["a", "b", "b", "c", "d"]))
    assert len(set(merged[:4])) == 1 and merged[4] != merged[0]


def test_an_official_split_keeps_its_test_set_and_loses_the_training_twins():
    official = replace(COPIES, fixed_splits=((np.arange(100), np.arange(100, 120)),))
    (plain,), (split,) = splits(official), splits(official, deduplicate=True)
    assert split.test.tolist() == plain.test.tolist()
    assert split.train.tolist() == [i for i in plain.train if SOURCES[i] not in SOURCES[100:]]
    assert len(split.train) < len(plain.train)


def test_an_official_split_of_twins_alone_is_refused():
    halves = ((np.arange(60), np.arange(60, 120)),)
    alike = replace(COPIES, samples=COPIES.samples.take(np.zeros(120, int)), fixed_splits=halves)
    with pytest.raises(InputError, match="deduplicate=false"):
        splits(alike, deduplicate=True)
