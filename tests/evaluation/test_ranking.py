import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from gad_bench.evaluation.ranking import rank_correlation, ranking_metrics


@pytest.mark.parametrize("distinct", [1, 3, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed, distinct):
    rng = np.random.default_rng(seed)
    truth, scores = rng.random(90) < 0.3, rng.integers(distinct, size=90).astype(float)
    false_rate, recall, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert ranking_metrics(truth, scores) == pytest.approx(
        {
            "auroc": roc_auc_score(truth, scores),
            "auprc": average_precision_score(truth, scores),
            "fpr95": false_rate[recall >= 0.95].min(),
        }
    )


def test_rank_correlation_equals_scipys():
    first, second = np.random.default_rng(0).integers(6, size=(2, 40))
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)
    assert rank_correlation(first, np.ones(40)) == 0
