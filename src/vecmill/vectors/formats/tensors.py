"""Safetensors files with a description in JSON, written atomically and mapped into memory."""

import errno
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from vecmill.arrays import Array
from vecmill.errors import InputError
from vecmill.files import name_of, replacing

_TYPES = {"F32": "<f4", "I64": "<i8", "U8": "u1"}
# What comes of taking JSON of any shape for the shape that we wrote.
MALFORMED = KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError


def write_tensors(path: Path, kind: str, version: int, description: dict[str, Any], tensors: dict[str, Array]) -> None:
    metadata = {"vecmill": json.dumps({"kind": kind, "version": version, **description})}
    with replacing(path) as draft:
        try:
            safetensors.numpy.save_file({name: np.ascontiguousarray(t) for name, t in tensors.items()}, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error


def read_tensors(path: Path, kind: str, newest_version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    name = name_of(path)
    try:
        safetensors.safe_open(path, "numpy")  # checks every offset and shape against the file's size
        # Its NumPy reader copies, so we map the bytes. All is read from that one map, as a save may replace the file.
        content = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int(content[:8].view("<u8")[0])
        entries = json.loads(content[8:start].tobytes())
        description = json.loads((entries.pop("__metadata__", None) or {}).get("vecmill", "{}"))
        if description.get("kind") != kind:
            raise InputError(f"{name} is a safetensors file, but not a vecmill {kind}.")
        if description["version"] > newest_version:
            raise InputError(
                f"{name} was written by a newer vecmill (format {description['version']}). Upgrade vecmill."
            )
        return description, {key: _tensor(content[start:], **entry) for key, entry in entries.items()}
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, *MALFORMED) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:  # never call a sound checkpoint damaged
            raise MemoryError from error
        raise InputError(f"{name} is cut off, compressed or damaged ({error}). Use a whole, unpacked copy.") from error


def _tensor(data: Array, dtype: str, shape: list[int], data_offsets: list[int]) -> Array:
    """The format does not promise alignment, which compiled code counts on. Our own files have it."""
    return np.require(data[slice(*data_offsets)].view(_TYPES[dtype]).reshape(shape), requirements="A")


def json_tensor(value: Any) -> Array:
    """Long lists of strings go in a tensor, since the header is capped at 100 MB."""
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def from_json_tensor(tensor: Array) -> Any:
    return json.loads(tensor.tobytes())
