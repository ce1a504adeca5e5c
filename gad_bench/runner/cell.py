"""A cell is one method on one dataset under one protocol and seed. Each of its folds is a trial."""

from dataclasses import asdict, dataclass, field
from typing import Any

from gad_bench.core.describe import flatten
from gad_bench.core.hashing import digest


@dataclass(frozen=True)
class Settings:
    """All that a cell is asked to be, as plain values."""

    dataset: str
    dataset_config: dict[str, Any]
    method: str
    method_config: dict[str, Any]
    protocol: dict[str, Any]
    seed: int

    @property
    def task(self) -> str:
        return str(self.method_config.get("task") or self.dataset_config.get("task") or "detection")

    def flat(self) -> dict[str, Any]:
        """The dataset's and the method's settings, under the keys that would override them."""
        return dict(flatten({"dataset": self.dataset_config, "method": self.method_config}))


@dataclass(frozen=True)
class Cell:
    settings: Settings
    dataset_name: str
    """What tables call the dataset."""
    dataset_facts: dict[str, float]
    data_hash: str
    code_targets: list[str]
    """The classes and modules whose source `code_version` covers."""
    code_version: str
    trials: list[str]
    """The key of every fold's trial, whether or not it was asked for."""
    folds: list[int]
    """The folds that were asked for."""
    cost: float
    """A guess at its time, only so that long jobs start first."""
    overrides: list[str] = field(default_factory=list)
    """The arguments of `gad-bench run` that give this cell."""
    import_paths: list[str] = field(default_factory=list)
    """Where a user's own method may be."""

    @property
    def id(self) -> str:
        """Stays the same when code or data change, so that the new trials take the old ones' place."""
        settings = asdict(self.settings)
        settings["method_config"].pop("cost", None)
        return digest(settings)

    @property
    def keys(self) -> list[str]:
        return [self.trials[fold] for fold in self.folds]

    @property
    def overridden(self) -> list[str]:
        """The dataset's and the method's settings that the command or the experiment set."""
        keys = (override.partition("=")[0].lstrip("+") for override in self.overrides)
        return [key for key in keys if key.startswith(("dataset.", "method.")) and key != "dataset.name"]

    @property
    def name(self) -> str:
        settings, flat = self.settings, self.settings.flat()
        shown = {key: value for key, value in settings.protocol.items() if value != _USUAL.get(key, value)}
        shown |= {key.partition(".")[2]: flat[key] for key in self.overridden if key in flat}
        shown.pop("path", None)  # the dataset is named after it
        if settings.seed:
            shown["seed"] = settings.seed
        return " ".join([f"{self.dataset_name}/{settings.method}", *(f"{k}={v}" for k, v in shown.items())])

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Cell":
        return cls(**{**record, "settings": Settings(**record["settings"])})


_USUAL = {"labels": "minority", "contamination": 0, "train_fraction": 1, "deduplicate": False}
