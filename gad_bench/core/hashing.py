"""Content digests, which key every cache and trial."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """A stable digest of arrays, bytes and JSON-like values, and of mappings that hold them."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, Mapping) and any(isinstance(value, np.ndarray) for value in part.values()):
            part = [(name, digest(part[name])) for name in sorted(part)]
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
            state.update(f"{len(data)}:".encode() + data)
    return state.hexdigest()[:24]


def derive_seed(*parts: int) -> int:
    """One seed from several, such as the model seed and the fold. It fits a signed 32-bit integer."""
    return int(np.random.SeedSequence([len(parts), *parts]).generate_state(1)[0] >> 1)
