"""Safetensors files with a description in JSON, written atomically and mapped into memory."""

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
        with safetensors.safe_open(path, "numpy") as file:  # checks every offset and shape against the file's size
            description = json.loads((file.metadata() or {}).get("vecmill", "{}"))
        if description.get("kind") != kind:
            raise InputError(f"{name} is a safetensors file, but not a vecmill {kind}.")
        if description["version"] > newest_version:
            raise InputError(
                f"{name} was written by a newer vecmill (format {description['version']}). Upgrade vecmill."
            )
        # The library's NumPy reader copies, so we map the bytes ourselves.
        content = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int(content[:8].view("<u8")[0])
        entries = json.loads(content[8:start].tobytes())
        del entries["__metadata__"]
        return description, {
            key: content[start:][slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
            for key, entry in entries.items()
        }
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is cut off, compressed or damaged ({error}). Use a whole, unpacked copy.") from error


def json_tensor(value: Any) -> Array:
    """Long lists of strings go in a tensor, since the header is capped at 100 MB."""
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def from_json_tensor(tensor: Array) -> Any:
    return json.loads(tensor.tobytes())
