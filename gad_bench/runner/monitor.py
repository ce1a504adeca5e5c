"""Watches the trial store while jobs run, here or on a cluster, for the progress bar and for MLflow."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from gad_bench.runner.cell import Cell
from gad_bench.runner.store import SETTLED
from gad_bench.runner.sweep_folder import SweepFolder
from gad_bench.runner.tracking import Tracker

_POLL_SECONDS = 1.0


@contextmanager
def monitored(sweep: SweepFolder, cells: list[Cell], tracker: Tracker) -> Iterator[None]:
    waiting = {key: cell for cell in cells for key in cell.keys}
    stop, failed = threading.Event(), 0
    # A log file gets a line now and then, and a terminal a live bar.
    bar = tqdm(total=len(waiting), unit="trial", smoothing=0, mininterval=0.5 if sys.stderr.isatty() else 30)

    def look() -> list[Cell]:
        nonlocal failed
        present = {path.name for path in (sweep.root / "trials").glob("*")}
        changed = {}
        for key in present & waiting.keys():
            if record := sweep.store.read(key):
                cell = waiting.pop(key)
                changed[cell.id] = cell
                failed += record["status"] not in SETTLED
                bar.set_postfix_str(cell.name + (f", {failed} failed" if failed else ""), refresh=False)
                bar.update()
        return list(changed.values())

    def watch() -> None:
        tracker.log_cells([])  # opens the database while the first trials run
        while not stop.wait(_POLL_SECONDS):
            if changed := look():
                tracker.log_cells([sweep.cell(cell.id) for cell in changed])

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    with bar:
        try:
            yield
        finally:
            stop.set()
        thread.join()
        look()
