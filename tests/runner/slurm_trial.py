"""A sweep on a real Slurm, pre-empted in the middle of a fit and held to a local run: `make slurm-trial`."""

import subprocess
import tempfile
import time
from pathlib import Path

from tests.runner.inspection import mlflow_runs, scores
from tests.runner.kills import start


def main(folder):
    sweep = ["method=small_network", "method.epochs=1000", "seed=0,1", "folds=[0]", "checkpoint_seconds=0.5"]
    process = start(folder / "slurm", [*sweep, "hydra/launcher=slurm"])
    while len(list(folder.glob("slurm/work/running/*/1.ckpt"))) < 2:
        assert process.poll() is None, "the sweep ended before it could be pre-empted"
        time.sleep(0.1)
    subprocess.run(["squeue"], check=True)
    subprocess.run(["srun", "--partition=urgent", "--cpus-per-task=2", "squeue"], check=True)
    assert process.wait() == 0
    logs = [path.read_text() for path in folder.glob("slurm/work/slurm/*/*log.out")]
    assert [log.count("Starting with JobEnvironment") for log in logs] == [2, 2], "each task should run twice"
    assert start(folder / "local", sweep).wait() == 0
    assert scores(folder / "slurm") == scores(folder / "local") and len(mlflow_runs(folder / "slurm")[1]) == 3
    print("Both array tasks were pre-empted and queued again, and ended with a local run's scores.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
