"""Names that tell apart all that must not share a table cell."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

Trial = dict[str, Any]
"""A row of results.csv, with None for an empty value."""
Settings = tuple[tuple[str, str | None], ...]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Variant:
    """A dataset or a method, with its settings. A value of None is the default."""

    name: str
    own: Settings = ()
    """The settings, and the version, in which it differs from others of its name."""
    shared: Settings = ()
    """Settings that were overridden for all of its name."""
    is_shipped: bool = False
    has_namesake: bool = False
    """Its name is both among the shipped results and among the user's."""

    @cached_property
    def label(self) -> str:
        parts = [f"{key.split('.', 1)[-1]}={_shown(value)}" for key, value in self.own]
        parts += ["shipped"] * (self.is_shipped and self.has_namesake)
        return f"{self.name} ({', '.join(parts)})" if parts else self.name

    @property
    def is_default(self) -> bool:
        return not any("." in key and value is not None for key, value in self.own + self.shared)

    def without(self, key: str) -> Self:
        return replace(self, own=tuple(setting for setting in self.own if setting[0] != key))


def find_variants(
    trials: Sequence[Trial], group: str, version: str, place: Callable[[Trial], Hashable]
) -> list[Variant]:
    """Each trial's dataset or method, as `group` says.

    Its `version` column enters the label if two versions with the same settings would meet in one `place`.
    """
    keys = [key for key in trials[0] if key.startswith(f"{group}.")]

    def family(trial: Trial) -> tuple[str, bool]:
        return trial[group], group == "method" and bool(trial.get("shipped"))

    families, found = grouped(trials, family), {}
    for (name, is_shipped), members in families.items():
        varied = [key for key in keys if len({trial[key] for trial in members}) > 1]
        shared = tuple((key, members[0][key]) for key in keys if key not in varied and members[0][key])
        meetings = {(place(trial), *(trial[key] for key in varied), trial[version]) for trial in members}
        if len({meeting[:-1] for meeting in meetings}) < len(meetings):
            varied.append(version)
        found[name, is_shipped] = varied, shared

    known: dict[Hashable, Variant] = {}
    variants = []
    for trial in trials:
        name, is_shipped = family(trial)
        varied, shared = found[name, is_shipped]
        own = tuple((key, trial[key]) for key in varied)
        variant = Variant(name, own, shared, is_shipped, (name, not is_shipped) in families)
        variants.append(known.setdefault(variant, variant))
    return variants


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _shown(value: str | None) -> str:
    """Quotes keep a value from passing for the default, or for two settings."""
    if value is None:
        return "default"
    return repr(value) if value == "default" or "=" in value else value
