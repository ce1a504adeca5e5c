"""A saved model as an MLflow `pyfunc` model. It holds the model's folder, and no pickle."""

from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from gad_bench.api.classifier import TraceClassifier
from gad_bench.api.detector import AnomalyDetector
from gad_bench.api.factories import load_model
from gad_bench.api.saving import read_record
from gad_bench.core.describe import flatten
from gad_bench.runner.mlflow_store import open_client, own_server

EXPERIMENT = "models"


def log_model(folder: Path, root: Path) -> str:
    """Log the model in `folder` to the store that sweeps use, and give its URI."""
    record, client = read_record(folder), open_client(root)
    import mlflow  # after open_client has set its environment

    if (experiment := client.get_experiment_by_name(EXPERIMENT)) is None:
        client.create_experiment(EXPERIMENT, None if own_server() else (root / "mlflow-artifacts").as_uri())
    elif experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    mlflow.set_tracking_uri(client.tracking_uri)
    mlflow.set_experiment(EXPERIMENT)
    with mlflow.start_run(run_name=folder.name):
        settings = record["parameters"] | {"method": record["method"], "kind": record["kind"]}
        mlflow.log_params(dict(flatten(settings)))
        info = mlflow.pyfunc.log_model(
            name="model",
            loader_module=__name__,
            data_path=str(folder),
            pip_requirements=[f"gad-bench=={metadata.version('gad-bench')}"],
        )
    return str(info.model_uri)


class _Pyfunc:
    def __init__(self, path: str) -> None:
        self.model = load_model(path)

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        """The rows that `gad-bench score` would write, for a DataFrame laid out like its input."""
        if isinstance(self.model, AnomalyDetector):
            return self.model.explain(model_input)
        assert isinstance(self.model, TraceClassifier)
        samples = self.model.samples_of(model_input)
        return pd.DataFrame(self.model.predict_proba(samples), samples.ids, self.model.classes_)


def _load_pyfunc(path: str) -> _Pyfunc:
    """MLflow calls this by name."""
    return _Pyfunc(path)
