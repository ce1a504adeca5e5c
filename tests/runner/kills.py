"""Kill a sweep again and again at random moments, and hold it to an unbroken one.

`make faults` runs this with 50 kills.
"""

import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.runner.inspection import mlflow_runs, results, scores, trials

REPOSITORY = Path(__file__).parents[2]
SWEEP = ["method=scripted,small_network,wl_lesinn", "folds=[0,1,2]", "checkpoint_seconds=0.1", "workers=2"]
TRIALS = 9
WAYS = ("SIGKILL to all", "SIGKILL to the command", "Ctrl-C")


def start(root, sweep=SWEEP):
    arguments = [sys.executable, "-m", "gad_bench", "run", *sweep, f"root={root}", "-cd", "tests/runner/conf"]
    with root.with_name(f"{root.name}.log").open("a") as log:
        return psutil.Popen(arguments, cwd=REPOSITORY, start_new_session=True, stdout=log, stderr=log)


def kill(process, way):
    family = [process, *process.children(recursive=True)]
    for member in family[:1] if way == "SIGKILL to the command" else family:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(signal.SIGINT if way == "Ctrl-C" else signal.SIGKILL)
    process.wait(120)


def check_finished(root, unbroken):
    assert scores(root) == scores(unbroken)
    for name in ("metrics", "losses"):
        assert {k: t[name] for k, t in trials(root).items()} == {
            k: t[name] for k, t in trials(unbroken).items()
        }
    assert results(root)["trial"].tolist() == results(unbroken)["trial"].tolist()
    client, runs = mlflow_runs(root)
    assert runs.keys() == mlflow_runs(unbroken)[1].keys() and runs.pop("summary").info.status == "FINISHED"
    assert all(len(client.get_metric_history(run.info.run_id, "folds/auroc")) == 3 for run in runs.values())


def survive_kills(folder, kills, seed):
    """How many kills of each way there were, and how many trials had finished at each."""
    rng, unbroken, started = random.Random(seed), folder / "unbroken", time.monotonic()
    assert start(unbroken).wait() == 0
    duration, ways, progress = time.monotonic() - started, Counter(), Counter()
    root, known = folder / "root0", {}
    while ways.total() < kills:
        process = start(root)
        try:
            assert process.wait(rng.uniform(0.1, 1) * duration * (1 - 0.6 * len(known) / TRIALS)) == 0
        except psutil.TimeoutExpired:
            way = WAYS[ways.total() % len(WAYS)]
            kill(process, way)
            ways[way] += 1
            progress[len(trials(root))] += 1
            print(f"Kill {ways.total()}: {way}", flush=True)
        now = trials(root)
        # Aim earlier after a run that ended by itself, and later after one that finished nothing.
        duration *= 0.8 if process.returncode == 0 else 1.04 if len(now) == len(known) else 1
        assert {key: now.get(key) for key in known} == known, "a finished trial was lost, or run again"
        known = {key: trial for key, trial in now.items() if trial["status"] == "ok"}
        if (root / "mlflow.db").exists():
            with closing(sqlite3.connect(root / "mlflow.db", timeout=60)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if process.returncode == 0:
            check_finished(root, unbroken)
            root, known = folder / f"root{ways.total()}-{rng.random()}", {}
    assert start(root).wait() == 0
    assert known.items() <= trials(root).items()
    check_finished(root, unbroken)
    return ways, progress


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ways, progress = survive_kills(Path(scratch), kills=50, seed=0)
    print(f"Survived {dict(ways)}. Kills by finished trials: {dict(sorted(progress.items()))}")
