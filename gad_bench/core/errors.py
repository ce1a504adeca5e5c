"""The errors that users see as one message, with no traceback."""

import difflib
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """A file, name or setting is wrong. The message gives the place and the remedy."""


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, or lists them all."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


def require_choice(what: str, value: object, known: Collection[str]) -> None:
    if value not in list(known):
        raise InputError(f"Unknown {what} '{value}'. {nearest_hint(str(value), known)}")


def require_count(**settings: object) -> None:
    """Each setting is a whole number of at least 1."""
    for name, value in settings.items():
        if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < 1:
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")


def require_non_negative(**settings: object) -> None:
    for name, value in settings.items():
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < float("inf"):
            raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
