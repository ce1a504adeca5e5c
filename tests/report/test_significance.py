import itertools

import numpy as np
import pytest
import scikit_posthocs
from scipy import stats

from gad_bench.report import significance
from gad_bench.report.comparison import comparisons
from gad_bench.report.significance import all_pairs, holm, signed_rank_p, wilcoxon_tests
from tests.report.rows import DATASETS, METHODS, cell, comparison_of, grid


def p_of(gaps):
    return signed_rank_p(np.array([gaps], float))[0]


@pytest.mark.parametrize("n", [1, 2, 5, 9, 16, 40])
def test_without_ties_it_is_scipys_exact_test(n):
    gaps = np.random.default_rng(n).normal(0.3, 1, (20, n))
    expected = [stats.wilcoxon(row, method="exact").pvalue for row in gaps]
    assert signed_rank_p(gaps) == pytest.approx(expected, rel=1e-9)


def test_with_ties_and_zeros_it_is_scipys_permutation_test():
    for gaps in np.random.default_rng(0).integers(-2, 4, (5, 7)):
        expected = stats.wilcoxon(gaps[gaps != 0], method=stats.PermutationMethod(n_resamples=np.inf))
        assert p_of(gaps) == pytest.approx(expected.pvalue)


def test_sixteen_tied_pairs_against_every_choice_of_signs():
    signs = np.array(list(itertools.product([-1, 1], repeat=16)))
    for gaps in np.random.default_rng(1).choice([-3, -2, -1, 1, 1, 2, 3, 4], (10, 16)):
        ranks = stats.rankdata(np.abs(gaps))
        assert p_of(gaps) == pytest.approx(np.mean(np.abs(signs @ ranks) >= abs(np.sign(gaps) @ ranks)))


def test_edge_cases():
    assert p_of([1, 2, 3, 4, 5]) == 0.0625
    assert p_of([1, np.nan, 2, 0, 3]) == 0.25
    assert p_of([0, 0]) == 1
    assert np.isnan([p_of([np.nan]), p_of([])]).all()


def test_many_pairs_take_the_normal_approximation():
    gaps = np.random.default_rng(2).normal(0.1, 1, 150)
    assert p_of(gaps) == pytest.approx(stats.wilcoxon(gaps, method="exact").pvalue, abs=0.003)


def test_holm_by_hand():
    corrected = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.005, 0.6]))
    assert corrected == pytest.approx([0.09, 0.04, np.nan, 0.09, 0.025, 0.6], nan_ok=True)
    assert list(holm(np.array([0.6, 0.7]))) == [1, 1]


def test_a_whole_sweep_against_scikit_posthocs():
    rows = grid(DATASETS, METHODS[:6])
    means = rows.groupby(["method", "dataset"], as_index=False)["auroc"].mean()
    ours = all_pairs([wilcoxon_tests(next(comparisons(rows)))])
    assert len(ours) == 15
    for column, adjustment in {"p": None, "p_holm": "holm"}.items():
        theirs = scikit_posthocs.posthoc_wilcoxon(means, "auroc", "method", "exact", p_adjust=adjustment)
        assert list(ours[column]) == pytest.approx([theirs.loc[t.method, t.other] for t in ours.itertuples()])


def test_a_dataset_pairs_only_if_both_have_the_same_folds():
    comparison = comparison_of(
        *(cell("win", "a", [0.9, 0.7]), cell("win", "b", [0.6, 0.6])),
        *(cell("tie", "a", [0.1, 0.2]), cell("tie", "b", [0.3, 0.0])),  # equal but for rounding
        *(cell("partial", "a", [0.9, "failed"]), cell("partial", "b", [0.1, 0.1])),
        *(cell("split", "a", [0.9, 0.9], split_hash="other"), cell("split", "b", [0.1, 0.1])),
        cell("absent", "a", [0.9, 0.9]),
    )
    tests = wilcoxon_tests(comparison)
    assert tests.paired_by == "dataset"
    assert tests.against("a") == {"b": {"wins": 1, "ties": 1, "losses": 0, "p": 1, "p_holm": 1}}
    assert tests.against("b")["a"]["losses"] == 1


def test_one_dataset_pairs_folds_after_averaging_seeds():
    comparison = comparison_of(
        cell("d", "a", [0.9, 0.9, 0.9, 0.9]),
        cell("d", "a", [0.5, 0.6, 0.7, 0.1], seed=1),
        cell("d", "b", [0.6, 0.6, 0.6, "timeout"]),
    )
    (test,) = all_pairs([wilcoxon_tests(comparison)]).itertuples()
    assert (test.paired_by, test.n, test.wins, test.p) == ("fold", 3, 3, 0.25)


def test_past_the_limit_only_the_tables_pairs_are_tested(monkeypatch):
    monkeypatch.setattr(significance, "MAX_METHODS_FOR_ALL_PAIRS", 3)
    tests = wilcoxon_tests(next(comparisons(grid(["d"], ["size", "ocgcn", "glocalkd", "wl_lesinn"]))))
    assert len(tests.p) == 3
    assert list(tests.against("glocalkd")) == ["size", "ocgcn", "wl_lesinn"]
