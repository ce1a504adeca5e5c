"""A task says how a dataset is split, and how a fitted method is asked and judged.

The runner calls a task and knows none of them. A method's config, or else a dataset's, names one by its
`task` key, and the module of that name here holds it as `TASK`.
"""

import pkgutil
from importlib import import_module

from gad_bench.core.errors import require_choice
from gad_bench.tasks.base import Task


def load_task(name: str) -> Task:
    require_choice("task", name, _names())
    task: Task = import_module(f"{__name__}.{name}").TASK
    return task


def task_for(kind: str) -> str:
    """The task that judges detectors on a kind of samples."""
    return next(name for name in _names() if name != "classification" and kind in load_task(name).kinds)


def _names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "base"]
