"""An object's class and settings as plain values, in the form of the config that would build it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gad_bench.core.hashing import digest


def describe(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return f"array {digest(value)}"
    if isinstance(value, Mapping):
        return {str(name): describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if hasattr(value, "__qualname__"):  # a class or a function
        return {"_target_": f"{value.__module__}.{value.__qualname__}", "_partial_": True}
    if hasattr(value, "get_params"):
        settings = value.get_params(deep=False)
    else:
        settings = getattr(value, "__dict__", None) or {"value": repr(value)}
    return {"_target_": f"{type(value).__module__}.{type(value).__qualname__}", **describe(settings)}


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of a nested config, under its dotted key."""
    for name, value in config.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def targets_of(config: Any) -> list[str]:
    """Every class and function that a config names."""
    if isinstance(config, Mapping):
        own = [config["_target_"]] if "_target_" in config else []
        return own + targets_of(list(config.values()))
    return [target for item in config for target in targets_of(item)] if isinstance(config, list) else []
