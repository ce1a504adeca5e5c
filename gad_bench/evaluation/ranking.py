"""How well scores rank anomalies above normal samples."""

import numpy as np
from scipy.stats import rankdata


def ranking_metrics(is_anomaly: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """AUROC, average precision, and the false-positive rate at 95% recall. Tied scores share a cut.

    All three come from one sort: scikit-learn's checks cost more than a cheap trial does.
    """
    order = np.argsort(-scores, kind="stable")
    cuts = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    hits = np.cumsum(is_anomaly[order])[cuts]
    false_alarms = cuts + 1 - hits
    recall, false_rate = np.append(0, hits / hits[-1]), np.append(0, false_alarms / false_alarms[-1])
    return {
        "auroc": float(np.trapezoid(recall, false_rate)),
        "auprc": float(np.diff(recall) @ (hits / (cuts + 1))),
        "fpr95": float(false_rate[np.argmax(recall >= 0.95)]),
    }


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's correlation, or 0 where either side is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])
