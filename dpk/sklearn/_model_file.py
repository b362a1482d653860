"""Plain data, trees and kernels as one .npz file, which loads without running any code from it."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

import dpk._stored as stored
from dpk._kernels.base import Kernel
from dpk._support.errors import check_format
from dpk._support.output import replacing
from dpk._trees.tree import Tree
from dpk._trees.vectors import Vector

Model = TypeVar("Model")

_FORMAT = 1
_MARK = "dpk model"
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple}
_MAPPINGS: dict[str, Any] = {"Absent": stored.Absent, "Features": stored.Features, "dict": dict}


def _kernel_classes(base: type[Kernel] = Kernel) -> dict[str, type[Kernel]]:
    """Return the public kernel classes, which are all that a file may name."""
    found = {base.__name__: base} if base.__module__ == "dpk" else {}
    for subclass in base.__subclasses__():
        found |= _kernel_classes(subclass)
    return found


class _Writer:
    """Turns a value into JSON: a scalar as itself, all else as a list that starts with a tag."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.vectors: dict[Vector, int] = {}  # each is stored once, however many trees have it

    def encode(self, value: Any) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, Vector):
            return ["vector", self.vectors.setdefault(value, len(self.vectors))]
        if isinstance(value, Tree):
            state: Any = value.__reduce__()[1]
            return ["tree", *state[:3], *map(self.encode, state[3:])]
        if isinstance(value, np.ndarray) and value.dtype == object:
            return ["objects", *map(self.encode, value)]
        if isinstance(value, np.ndarray):
            self.arrays[name := f"array{len(self.arrays)}"] = value
            return ["array", name]
        if isinstance(value, Kernel) and type(value) in _kernel_classes().values():
            return ["kernel", type(value).__name__, self.encode(value.get_params(deep=False))]
        if isinstance(value, Mapping) or hasattr(value, "items"):
            tag = type(value).__name__ if type(value) in _MAPPINGS.values() else "dict"
            return [tag, *(self.encode(x) for item in value.items() for x in item)]
        if isinstance(value, Iterable):
            return ["tuple" if isinstance(value, tuple) else "list", *map(self.encode, value)]
        raise TypeError(f"a model file cannot hold {value!r:.80}; use pickle for this model")


class _Reader:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays = arrays
        rows = np.split(arrays["vectors"].astype("<f8"), arrays["vector_ends"])[:-1]
        self.vectors = [stored.restore_vector(row) for row in rows]

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        tag, *parts = value
        if tag == "tree":
            return stored.restore_tree(*parts[:3], *map(self.decode, parts[3:]))
        if tag == "vector":
            return self.vectors[parts[0]]
        if tag == "array":
            return self.arrays[parts[0]]
        parts = list(map(self.decode, parts))
        if tag == "objects":
            return np.fromiter(parts, object, len(parts))
        if tag == "kernel":
            return _kernel_classes()[parts[0]](**parts[1])
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](zip(parts[::2], parts[1::2], strict=True))
        return _CONTAINERS[tag](parts)


def save(path: str | os.PathLike[str], state: dict[str, Any]) -> None:
    writer = _Writer()
    text = json.dumps({"is": _MARK, "format": _FORMAT, "state": writer.encode(state)})
    writer.arrays["vectors"] = np.concatenate([np.empty(0), *(x.values() for x in writer.vectors)])
    writer.arrays["vector_ends"] = np.cumsum([x.dimension for x in writer.vectors], dtype=np.int64)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **writer.arrays)


def load(path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Model]) -> Model:
    """Return what `build` makes of the stored state. It raises an error if that is unsound."""
    with open(path, "rb") as file:
        header: Any = {}
        try:
            with np.load(file, allow_pickle=False) as arrays:
                header = dict(json.loads(arrays["header"].tobytes()))
                if (header["is"], header["format"]) == (_MARK, _FORMAT):
                    return build(_Reader(arrays).decode(header["state"]))
        except (
            *(ValueError, TypeError, LookupError, AttributeError, RuntimeError, OverflowError),
            *(OSError, EOFError, zipfile.BadZipFile, zlib.error),
        ):
            pass
    if header.get("is") == _MARK:
        check_format(header, "model", _FORMAT)
    raise ValueError(f"{os.fspath(path)} is not a dpk model, or is damaged; train the model again")
