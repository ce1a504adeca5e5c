"""Train on a fold's normal samples, and rank all of its test samples."""

from typing import Any

import numpy as np

from gad_bench.core.dataset import Dataset
from gad_bench.core.errors import InputError
from gad_bench.core.files import Arrays
from gad_bench.core.hashing import derive_seed
from gad_bench.core.samples import Samples
from gad_bench.evaluation.ranking import rank_correlation, ranking_metrics
from gad_bench.protocols.folds import stratified_folds
from gad_bench.protocols.protocol import Protocol, Split
from gad_bench.protocols.training_set import draw_training_set
from gad_bench.tasks.base import Metric, Task, checked_scores


class Detection(Task):
    metrics = (
        Metric("auroc", "AUROC"),
        Metric("auprc", "AUPRC"),
        Metric("fpr95", "False-positive rate at 95% recall", higher_is_better=False),
    )
    kinds = ("graphs", "traces")

    def splits(self, dataset: Dataset, protocol: Protocol) -> list[Split]:
        is_anomaly = dataset.is_anomaly(protocol.labels)
        folds = dataset.fixed_splits or stratified_folds(dataset.labels, protocol.data_seed, dataset.groups)
        splits = []
        for fold, (candidates, test) in enumerate(folds):
            if is_anomaly[test].all() or not is_anomaly[test].any():
                raise InputError(
                    f"Test fold {fold} would hold one class only: there are {is_anomaly.sum()} anomalous and "
                    f"{(~is_anomaly).sum()} normal samples. Each class needs at least {len(folds)}."
                )
            train, counts = draw_training_set(
                candidates[~is_anomaly[candidates]],
                candidates[is_anomaly[candidates]],
                protocol.train_fraction,
                protocol.contamination,
                derive_seed(protocol.data_seed or 0, fold),
            )
            counts |= {"test_samples": len(test), "test_anomalies": int(is_anomaly[test].sum())}
            splits.append(Split(train, test, counts))
        return splits

    def predict(self, method: Any, samples: Samples) -> Arrays:
        return {"scores": checked_scores(method, samples)}

    def judge(
        self, outputs: Arrays, dataset: Dataset, split: Split, protocol: Protocol
    ) -> tuple[dict[str, float], Arrays]:
        is_anomaly: np.ndarray = dataset.is_anomaly(protocol.labels)[split.test]
        metrics = ranking_metrics(is_anomaly, outputs["scores"])
        if (sizes := dataset.samples.sizes) is not None:
            metrics["size_correlation"] = rank_correlation(outputs["scores"], sizes[split.test])
            metrics["size_auroc"] = ranking_metrics(is_anomaly, sizes[split.test])["auroc"]
        return metrics, {"is_anomaly": is_anomaly}


TASK = Detection()
