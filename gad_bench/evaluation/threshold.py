"""TopoMAD's threshold, which needs no labels: the widest relative gap among the high training scores."""

from collections.abc import Sequence

import numpy as np

PERCENTILES = (90.0, 99.9)


def gap_threshold(scores: np.ndarray, percentiles: Sequence[float] = PERCENTILES) -> float:
    """The middle of the gap (a, b) that maximises (b - a) / (b + a - 2m), with m the smallest score.

    Only gaps that reach into the range between the percentiles count. A score above the result is an alarm.
    """
    low, high = np.percentile(scores, percentiles)
    distinct = np.unique(scores)
    below, above = distinct[:-1], distinct[1:]
    is_in_range = (above > low) & (below <= high)
    if not is_in_range.any():  # the high scores are all the same
        return float(high)
    below, above = below[is_in_range], above[is_in_range]
    widest = np.argmax((above - below) / ((above - distinct[0]) + (below - distinct[0])))
    return float(np.clip((below[widest] + above[widest]) / 2, low, high))
