"""Stratified cross-validation."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from gad_bench.core.dataset import N_FOLDS
from gad_bench.core.errors import InputError


def stratified_folds(
    labels: np.ndarray, seed: int | None, groups: np.ndarray | None = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test positions of each fold. Samples of one group share a fold."""
    largest_class = np.unique(labels, return_counts=True)[1].max()
    if largest_class < N_FOLDS or (groups is not None and len(np.unique(groups)) < N_FOLDS):
        raise InputError(f"{N_FOLDS} folds need at least {N_FOLDS} distinct samples of a class.")
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A rare class matters only if a fold cannot be judged without it, which the task checks.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter(N_FOLDS, shuffle=True, random_state=seed).split(labels, labels, groups))
