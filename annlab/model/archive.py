"""Dataclasses of arrays go to a safetensors file and back. Nothing is ever unpickled.

The arrays are the file's tensors, and one more holds the rest as JSON, under the keys in keys.py.
A new key needs a default. If an older annlab would predict wrongly without it, it needs a new
format number too, as does any other change.
"""

import hashlib
import json
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.numpy import save

from annlab.io.atomic import write_file
from annlab.model.keys import KEYS
from annlab.model.migrations import from_format_1, stored_constraints
from annlab.nn.family import Family
from annlab.settings.choices import FAMILIES
from annlab.settings.errors import UserError
from annlab.settings.shell import typed

FORMAT = 3
Stored = TypeVar("Stored")
Arrays = dict[str, np.ndarray]


def write_archive(path: Path, value: Any) -> None:
    write_file(path, archive_bytes(value))


def archive_bytes(value: Any) -> bytes:
    arrays: Arrays = {}
    outline = json.dumps(_pack(value, arrays))
    arrays["outline"] = np.frombuffer(outline.encode(), np.uint8)
    # One entry, as the order of several would differ from run to run.
    header = json.dumps({"format": FORMAT, "sha256": _checksum(arrays)})
    return save(arrays, {"annlab": header})


def read_archive(path: Path, kind: type[Stored], module: type | str | None = None) -> Stored:
    """`module` is the class of a user's own module. What a file names is never imported."""
    if not path.is_file():
        raise UserError(f"There is no {path.name} in {path.parent}. Name the folder of a run.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["annlab"])
            if header["format"] > FORMAT:
                raise UserError(
                    f"{path} has format {header['format']}, from a newer annlab; this one reads "
                    f"up to {FORMAT}. Upgrade annlab."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["sha256"] != _checksum(arrays):
            raise ValueError("its checksum does not match")
        outline = json.loads(arrays["outline"].tobytes())
        if header["format"] == 1:
            from_format_1(outline)
        if "relations" in (outline.get("domain") or {}):
            outline["domain"]["constraints"] = _pack(stored_constraints(outline, arrays), arrays)
        return _Reader(arrays, module).unpack(outline, kind)
    except UserError:
        raise
    except Exception as error:  # whatever a foreign file makes a parser raise
        raise UserError(
            f"{path} is cut off, damaged or not annlab's ({error}). Copy it again, or train again."
        ) from error


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _keys(kind: Any) -> dict[str, str]:
    """Each stored key's field."""
    if kind.__module__.startswith("annlab.settings"):
        return {field.name: field.name for field in fields(kind)}
    return next(KEYS[base] for base in kind.__mro__ if base in KEYS)


def _pack(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    if isinstance(value, Family):
        names = {path.replace(":", "."): name for name, path in FAMILIES.items()}
        options = {"inputs": value.inputs, "outputs": value.outputs} | value.options
        state = {key: tensor.numpy() for key, tensor in value.state_dict().items()}
        name = names[_pack(type(value), arrays)]
        return _pack({"name": name, "options": options, "state": state}, arrays)
    if is_dataclass(value):
        return {
            key: _pack(getattr(value, name), arrays) for key, name in _keys(type(value)).items()
        }
    if isinstance(value, pd.DataFrame):
        columns = [[name, _pack(column.to_numpy(), arrays)] for name, column in value.items()]
        return {"index": _pack(value.index.to_numpy(), arrays), "columns": columns}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        codes, labels = pd.factorize(value.astype(object), use_na_sentinel=False)
        return {"codes": _pack(codes, arrays), "labels": _pack(labels.tolist(), arrays)}
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return name
    if isinstance(value, dict):
        return {key: _pack(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


@dataclass
class _Reader:
    arrays: Arrays
    module: type | str | None

    def unpack(self, outline: Any, kind: Any) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if outline is None:
            return None
        if origin in (Union, UnionType):
            return self.unpack(outline, next(a for a in arguments if a is not NoneType))
        if kind is Family:
            return self._family(**outline)
        if isinstance(kind, type) and is_dataclass(kind):
            hints = get_type_hints(kind)
            stored = [(key, name) for key, name in _keys(kind).items() if key in outline]
            return kind(**{name: self.unpack(outline[key], hints[name]) for key, name in stored})
        if kind is pd.DataFrame:
            columns = {name: self.unpack(item, np.ndarray) for name, item in outline["columns"]}
            return pd.DataFrame(columns, self.unpack(outline["index"], np.ndarray))
        if kind is np.ndarray and isinstance(outline, dict):
            return np.array(outline["labels"], object)[self.arrays[outline["codes"]]]
        if kind is np.ndarray:
            return self.arrays[outline]
        if origin is dict:
            return {key: self.unpack(item, arguments[1]) for key, item in outline.items()}
        if origin in (list, tuple):
            return origin(self.unpack(item, arguments[0]) for item in outline)
        return outline

    def _family(self, name: str, options: dict[str, Any], state: dict[str, str]) -> Family:
        if name not in FAMILIES:
            raise UserError(f"This model is of the family {name!r}, which this annlab lacks.")
        if target := options.get("_target_"):
            if self.module is None:
                raise UserError(
                    f"This model needs the class {target}, and opening a run never runs code "
                    f"unasked. If you trust it, add {typed(f'model._target_={target}')}; in "
                    "Python, use annlab.load(run, module=CLASS)."
                )
            options["_target_"] = self.module
        family = resolve_name(FAMILIES[name])(**options)
        tensors = family.state_dict(keep_vars=True)
        stored = {key: torch.tensor(self.arrays[array]) for key, array in state.items()}
        # A family's own buffers take their sizes from the rows, unlike a user's parameters.
        # One that an older file lacks keeps its default.
        same = list(stored) == list(tensors) and _shapes(stored) == _shapes(tensors)
        if not stored.keys() <= tensors.keys() or (target and not same):
            raise UserError(f"{self.module or name} is no longer as it was trained. Train again.")
        for key, tensor in stored.items():
            tensors[key].data = tensor
        return family


def _shapes(tensors: dict[str, torch.Tensor]) -> list[torch.Size]:
    return [tensor.shape for tensor in tensors.values()]
