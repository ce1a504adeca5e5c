"""The commands that run a sweep or look at one."""

from collections.abc import Sequence
from pathlib import Path

from gad_bench.core.errors import InputError
from gad_bench.core.text import printable


def run(arguments: Sequence[str]) -> None:
    from gad_bench.runner.app import run_app

    run_app(arguments)


def status(sweep: str = "adhoc", root: str = "multirun") -> None:
    """Show which of a sweep's trials are done, failed and left, with the reasons."""
    from gad_bench.runner.status import describe_cells
    from gad_bench.runner.sweep_folder import SweepFolder

    folder = SweepFolder.existing(root, sweep)
    print(printable(describe_cells(folder.cells(), folder.store)))


def sync(sweep: str | None = None, root: str = "multirun") -> None:
    """Copy one sweep, or all of ROOT's, to MLflow. What it already has is not added again."""
    from gad_bench.runner.finish import report_sweep
    from gad_bench.runner.sweep_folder import SweepFolder
    from gad_bench.runner.tracking import Tracker

    for name in [sweep] if sweep else SweepFolder.names(root) or ["adhoc"]:
        folder = SweepFolder.existing(root, name)
        if any(folder.ended_trials(cell) for cell in folder.cells()):
            tracker = Tracker(folder)
            tracker.log_sweep(report_sweep(folder))
            if tracker.error:
                raise InputError(f"MLflow did not take '{name}' ({tracker.error}). Check it, and sync again.")
        print(f"MLflow has all of {name}.")


def ui(root: str = "multirun", port: int = 5000) -> None:
    """Serve MLflow's page for ROOT's sweeps on 127.0.0.1."""
    from gad_bench.runner.mlflow_store import serve_ui

    serve_ui(Path(root).expanduser().resolve(), port)
