"""Safetensors files with a description in JSON, written atomically and mapped into memory."""

import errno
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from vecmill.arrays import Array
from vecmill.errors import InputError
from vecmill.files import name_of, replacing
from vecmill.vectors.checksums import Checksums, checksum

_TYPES = {"F32": "<f4", "I32": "<i4", "I64": "<i8", "U8": "u1", "U32": "<u4", "U64": "<u8"}
# What comes of taking JSON of any shape for the shape that we wrote.
MALFORMED = KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError


class Contents(NamedTuple):
    description: dict[str, Any]
    tensors: dict[str, Array]
    checksums: Checksums


def _with_description(tensors: dict[str, Array], description: dict[str, Any]) -> dict[str, Array]:
    return tensors | {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}


def write_tensors(path: Path, kind: str, version: int, description: dict[str, Any], tensors: dict[str, Array]) -> None:
    description = {"kind": kind, "version": version, **description}
    checksums = {name: checksum(tensor) for name, tensor in _with_description(tensors, description).items()}
    metadata = {"vecmill": json.dumps(description | {"checksums": checksums})}
    with replacing(path) as draft:
        try:
            safetensors.numpy.save_file({name: np.ascontiguousarray(t) for name, t in tensors.items()}, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error


def read_tensors(path: Path, kind: str, newest_version: int) -> Contents:
    name = name_of(path)
    try:
        with safetensors.safe_open(path, "numpy"):  # checks every offset and shape against the file's size
            content = _bytes_of(path)
        start = 8 + int(content[:8].view("<u8")[0])
        entries = json.loads(content[8:start].tobytes())
        description = json.loads((entries.pop("__metadata__", None) or {}).get("vecmill", "{}"))
        if description.get("kind") != kind:
            raise InputError(f"{name} is a safetensors file, but not a vecmill {kind}.")
        if description["version"] > newest_version:
            raise InputError(
                f"{name} was written by a newer vecmill (format {description['version']}). Upgrade vecmill."
            )
        tensors = {key: _tensor(content[start:], **entry) for key, entry in entries.items()}
        return Contents(description, tensors, _checksums_of(name, description, tensors))
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, *MALFORMED) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:  # never call a sound checkpoint damaged
            raise MemoryError from error
        raise InputError(f"{name} is cut off, compressed or damaged ({error}). Use a whole, unpacked copy.") from error


def _bytes_of(path: Path) -> Array:
    """Mapped, since safetensors' own reader copies. All comes from this one array, as a save may replace the file."""
    if sys.platform == "win32":  # there, a mapped file cannot be replaced
        return np.fromfile(path, np.uint8)
    return np.asarray(np.memmap(path, mode="r"))


def _checksums_of(name: str, description: dict[str, Any], tensors: dict[str, Array]) -> Checksums:
    if description["version"] == 1 and "checksums" not in description:
        return Checksums()
    expected = description.pop("checksums")
    parts = _with_description(tensors, description)
    if parts.keys() != expected.keys():
        raise ValueError("its tensors are not those that were written")
    checksums = Checksums(name, {key: (part, expected[key]) for key, part in parts.items()})
    checksums.verify("description")
    return checksums


def _tensor(data: Array, dtype: str, shape: list[int], data_offsets: list[int]) -> Array:
    """The format does not promise alignment, which compiled code counts on. Our own files have it."""
    return np.require(data[slice(*data_offsets)].view(_TYPES[dtype]).reshape(shape), requirements="A")


def json_tensor(value: Any) -> Array:
    """Long lists of strings go in a tensor, since the header is capped at 100 MB."""
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def from_json_tensor(tensor: Array) -> Any:
    return json.loads(tensor.tobytes())
