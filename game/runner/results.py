"""Results, in the types that JSON has."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np


class Result(dict[str, Any]):
    """What `footfall run --json` prints. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def jsonable(value: Any) -> Any:
    """`value` in the types that JSON has. What is not a finite number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
