"""A task says how a dataset is split, and how a fitted method is asked and judged.

The runner calls a task and knows none of them. A method's config, or else a dataset's, names one by its
`task` key, and the module of that name here holds it as `TASK`.
"""

import pkgutil
from importlib import import_module

from gad_bench.core.errors import require_choice
from gad_bench.tasks.base import Task


def load_task(name: str) -> Task:
    require_choice("task", name, {module.name for module in pkgutil.iter_modules(__path__)} - {"base"})
    task: Task = import_module(f"{__name__}.{name}").TASK
    return task
