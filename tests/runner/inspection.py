"""What a sweep has left behind, read without the product's own code."""

import json

import numpy as np
import pandas as pd
from mlflow import MlflowClient


def results(root, sweep="adhoc"):
    return pd.read_csv(root / sweep / "results.csv")


def trials(root):
    return {path.parent.name: json.loads(path.read_text()) for path in root.glob("trials/*/trial.json")}


def scores(root):
    return {path.parent.name: np.load(path)["scores"].tolist() for path in root.glob("trials/*/outputs.npz")}


def mlflow_runs(where, sweep="adhoc"):
    """The client, and a sweep's runs by name. `where` is a root or a server's address."""
    client = MlflowClient(where if isinstance(where, str) else f"sqlite:///{where / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name(sweep).experiment_id], max_results=50_000)
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs), "a run was logged twice"
    return client, by_name
