"""How well probabilities name classes."""

import numpy as np

LEAST_PROBABILITY = 1e-15


def confusion_matrix(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of true class x likeliest class. `truth` holds column numbers."""
    count = probabilities.shape[1]
    return np.bincount(truth * count + probabilities.argmax(axis=1), minlength=count**2).reshape(count, count)


def classification_metrics(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Multi-class log loss, accuracy, and the mean F1 of the classes that occur or are predicted."""
    confusion = confusion_matrix(truth, probabilities)
    totals = confusion.sum(axis=0) + confusion.sum(axis=1)
    given = probabilities[np.arange(len(truth)), truth]
    return {
        "log_loss": float(-np.log(given.clip(min=LEAST_PROBABILITY)).mean()),
        "accuracy": float(confusion.trace() / len(truth)),
        "macro_f1": float((2 * confusion.diagonal()[totals > 0] / totals[totals > 0]).mean()),
    }
