"""The shipped configs, and the datasets and methods that configs describe. Heavy imports come late."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gad_bench.core.errors import InputError, require_choice

if TYPE_CHECKING:
    from gad_bench.core.dataset import Dataset

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds conf/ and the reference results inside the package, and a checkout holds them beside it.
_IS_WHEEL = (_PACKAGE / "conf").is_dir()
CONF = _PACKAGE / "conf" if _IS_WHEEL else _PACKAGE.parent / "conf"
REFERENCE = _PACKAGE / "reference" if _IS_WHEEL else _PACKAGE.parent / "multirun" / "reference"

# Keys that speak to the runner. All others are arguments of `_target_`.
DATASET_KEYS = ("name", "task", "anomaly", "normal", "settings")
METHOD_KEYS = ("task", "cost")


def descriptions(group: str) -> dict[str, str]:
    """Each option of a config group, with the comment on its first line."""
    paths = sorted((CONF / group).glob("*.yaml"))
    comments = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in paths}
    return {
        name: next((line[2:] for line in lines if line.startswith("# ") and "@package" not in line), "")
        for name, lines in comments.items()
    }


def load_config(group: str, name: str, dataset: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """One shipped option as plain values. A method takes its per-dataset settings from `dataset`."""
    from omegaconf import OmegaConf

    require_choice(group, name, descriptions(group))
    config = OmegaConf.create(
        {"dataset": dataset or {}, group: OmegaConf.load(CONF / group / f"{name}.yaml")}
    )
    resolved: Any = OmegaConf.to_container(config[group], resolve=True)
    return dict(resolved)


def build_dataset(option: str, config: Mapping[str, Any]) -> "Dataset":
    if missing := [key for key, value in config.items() if value == "???"]:
        raise InputError(f"dataset={option} needs dataset.{missing[0]}=...")
    dataset: Dataset = _build(config, DATASET_KEYS)
    given = {key: config[key] for key in ("anomaly", "normal") if config.get(key) is not None}
    # A user's own files are named after their path, and every other dataset after its config.
    name = config.get("name") or (dataset.name if "name" in config else option)
    return replace(dataset, name=str(name), **given)


def build_method(config: Mapping[str, Any]) -> Any:
    method = _build(config, METHOD_KEYS)
    if hasattr(method, "check_settings"):
        method.check_settings()
    return method


def locate_target(name: str) -> Any:
    from hydra._internal.utils import _locate  # its public wrappers also log the error

    try:
        return _locate(name)
    except (ImportError, ValueError) as error:
        raise InputError(" ".join(str(error).splitlines())) from error


def _build(config: Mapping[str, Any], runner_keys: tuple[str, ...]) -> Any:
    if "_target_" not in config:
        raise InputError(
            "The config has no _target_. Name its class or function there, such as my_module.Mine."
        )
    return _instantiate({key: value for key, value in config.items() if key not in runner_keys})


def _instantiate(config: Any) -> Any:
    """Hydra's `_target_`, for resolved values: text is not interpolated again, and errors are not wrapped."""
    if isinstance(config, list):
        return [_instantiate(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    arguments = {key: _instantiate(value) for key, value in config.items() if not key.startswith("_")}
    if "_target_" not in config:
        return arguments
    target = locate_target(config["_target_"])
    parameters = inspect.signature(target).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in arguments:
            require_choice(f"setting of {config['_target_']}", key, parameters)
    return partial(target, **arguments) if config.get("_partial_") else target(**arguments)
