import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import psutil
import pytest

from gad_bench.runner import tracking
from tests.runner.inspection import mlflow_runs, results


def test_a_run_per_cell_and_a_summary(command, root):
    sweep = ["experiment=quickstart", "method=size,infograph_lesinn", "contamination=0.08"]
    command("run", *sweep, "folds=[0,1]")
    command("run", *sweep)
    client, runs = mlflow_runs(root, "quickstart")
    assert runs.keys() == {f"mutag/{m} contamination=0.08" for m in ("size", "infograph_lesinn")} | {
        "summary"
    }
    run = runs["mutag/infograph_lesinn contamination=0.08"]
    aurocs = results(root, "quickstart").query("method == 'infograph_lesinn'")["auroc"]
    history = sorted((m.step, m.value) for m in client.get_metric_history(run.info.run_id, "folds/auroc"))
    assert [value for _, value in history] == pytest.approx(aurocs.tolist())
    assert (run.data.metrics["auroc"], run.data.metrics["auroc_std"]) == pytest.approx(
        (aurocs.mean(), aurocs.std(ddof=0))
    )
    assert len(client.get_metric_history(run.info.run_id, "loss/fold_4")) == 20
    assert run.data.params["method.embedder.width"] == "32" and run.info.status == "FINISHED"
    summary = runs["summary"]
    assert any(name.startswith("p/") and "size vs infograph_lesinn" in name for name in summary.data.metrics)
    files = {file.path for file in client.list_artifacts(summary.info.run_id)}
    assert {"auroc.md", "auroc.tex", "wilcoxon.csv", "results.csv"} <= files


def test_logging_that_was_cut_short_adds_nothing_twice(command, root):
    command("run", "method=scripted")
    client, runs = mlflow_runs(root)
    for run in runs.values():
        client.delete_tag(run.info.run_id, tracking.STATE)
    command("sync")
    run = mlflow_runs(root)[1]["mutag/scripted"]
    assert (
        len(client.get_metric_history(run.info.run_id, "folds/auroc")) == 5
        and tracking.STATE in run.data.tags
    )


def test_runs_past_the_first_page_and_a_deleted_experiment(command, root, monkeypatch):
    monkeypatch.setattr(tracking, "PAGE_SIZE", 2)
    command("run", "method=scripted", "seed=range(5)", "folds=[0]")
    client, before = mlflow_runs(root)
    client.delete_experiment(before["summary"].info.experiment_id)
    command("sync", "sweep=adhoc")
    assert {r.info.run_id for r in mlflow_runs(root)[1].values()} == {r.info.run_id for r in before.values()}


@contextmanager
def serving(root, port):
    """`gad-bench ui` is a real `mlflow server` on loopback."""
    arguments = [sys.executable, "-m", "gad_bench", "ui", f"root={root}", f"port={port}"]
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    server = psutil.Popen(arguments, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill():
        for process in [*server.children(recursive=True), server] if server.poll() is None else []:
            process.kill()
        server.wait()

    try:
        for _ in range(600):
            assert server.poll() is None
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=60).close()
                break
            except OSError:
                time.sleep(0.2)
        yield kill
    finally:
        kill()


def test_a_server_that_goes_away_is_filled_in_later(command, root, tmp_path, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, server_root = f"http://127.0.0.1:{port}", tmp_path / "server"
    server_root.mkdir()
    (root / "mlflow.db").rename(server_root / "mlflow.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(server_root, port) as kill:
        command("run", "method=scripted", "folds=[0,1]")
        write_run = tracking.Tracker._write_run
        with monkeypatch.context() as patch:  # it dies in the middle of a cell's logging
            patch.setattr(tracking.Tracker, "_write_run", lambda *given: (write_run(*given), kill()))
            assert "gad-bench sync sweep=adhoc" in command("run", "method=scripted", "seed=0,1")
    assert len(results(root)) == 10
    with serving(server_root, port):
        command("sync")
        command("sync")
        client, runs = mlflow_runs(address)
        assert len(runs) == 3 and client.list_artifacts(runs.pop("summary").info.run_id)
        assert [len(client.get_metric_history(r.info.run_id, "folds/auroc")) for r in runs.values()] == [5, 5]
    assert not (root / "mlflow.db").exists()


def test_telemetry_is_off_before_mlflow_is_imported(root):
    program = (
        "import pathlib, sys; import gad_bench.runner.sweep;"
        "from gad_bench.runner.mlflow_store import open_client;"
        "assert 'mlflow' not in sys.modules; open_client(pathlib.Path(sys.argv[1]));"
        "from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY as off; assert off.get()"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW")}
    # DO_NOT_TRACK keeps this test itself silent, should the default ever be lost.
    subprocess.run(
        [sys.executable, "-c", program, root], env=environment | {"DO_NOT_TRACK": "true"}, check=True
    )
