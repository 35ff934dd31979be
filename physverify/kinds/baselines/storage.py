"""The file of an answer: a NumPy archive, whose first member describes the others in JSON."""

import io
import json
import math
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from ...checks import InputError
from ...core.drafts import draft_of
from ...numerics.arrays import Array
from ..data.printing import ColumnDigits
from .answer import Answer, FieldAnswer

VERSION = 1
MAX_BYTES = 2**32  # unpacked

_DESCRIPTION = "physverify-baseline.json"
_NAME_STARTS = 30  # bytes into a zip file, for its first member
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)
_LISTS, _NUMBERS = ("own_errors", "rates"), ("size", "noise", "spread", "scatter", "course_error")


def is_ours(path: str) -> bool:
    """Tell whether a file starts as ours do, or is empty."""
    with open(path, "rb") as stream:
        start = stream.read(_NAME_STARTS + len(_DESCRIPTION))
    return not start or start[_NAME_STARTS:] == _DESCRIPTION.encode()


def write(answer: Answer, path: str) -> None:
    """Write the file whole or not at all, through any link."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with draft_of(path) as draft, open(draft, "xb") as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in _members(answer).items():
                member = zipfile.ZipInfo(name)  # which has a fixed date
                member.create_system = 3  # that of Unix, on Windows too
                archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        stream.flush()
        os.fsync(stream.fileno())


def _members(answer: Answer) -> dict[str, bytes]:
    members, names = {_DESCRIPTION: b""}, dict[bytes, str]()

    def stored(values: Array) -> str:
        """Store an array, only once if several fields have it, and give its member's name."""
        plain = np.asarray(values, values.dtype.newbyteorder("<"), order="C")
        np.lib.format.write_array(buffer := io.BytesIO(), plain, allow_pickle=False)
        name = names.setdefault(content := buffer.getvalue(), f"{len(names)}.npy")
        members[name] = content
        return name

    def described(field: FieldAnswer) -> dict[str, Any]:
        arrays = {key: stored(getattr(field, key)) for key in ("means", "points", "course")}
        coordinates = {name: stored(each) for name, each in field.coordinates.items()}
        return field._asdict() | arrays | {"coordinates": coordinates}

    fields = {name: described(each) for name, each in answer.fields.items()}
    whole = {
        "version": VERSION,
        **answer._asdict(),
        "times": stored(answer.times),
        "fields": fields,
    }
    members[_DESCRIPTION] = json.dumps(whole, default=lambda number: number.item()).encode()
    return members


def read(path: str) -> Answer:
    """Read a file, or raise `InputError` with words that follow its name."""
    try:
        if not is_ours(path):
            raise InputError("is no baseline of ours; if git-lfs holds it, fetch it")
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                raise InputError(f"holds over {MAX_BYTES // 2**30} GiB; use a coarser run")
            whole = json.loads(archive.read(_DESCRIPTION))
            if whole["version"] > VERSION:
                raise InputError(f"has format {whole['version']}, of a later physverify; upgrade")
            return _answer(whole, archive)
    except FileNotFoundError:
        raise InputError("does not exist") from None
    except OSError as problem:
        raise InputError(f"cannot be read: {problem.strerror}") from None
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError, MemoryError):
        raise InputError("is damaged") from None


def _answer(whole: dict[str, Any], archive: zipfile.ZipFile) -> Answer:
    def array(name: str) -> Array:
        values = np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
        _require(values.dtype.kind == "f")
        return values

    times, fields = array(whole["times"]), {}
    for name, given in whole["fields"].items():
        fields[name] = field = FieldAnswer(
            array(given["means"]),
            array(given["points"]),
            {axis: array(each) for axis, each in given["coordinates"].items()},
            course=array(given["course"]).reshape(-1, 3),
            digits=ColumnDigits(*given["digits"]),
            **{key: list(map(float, given[key])) for key in _LISTS},  # type: ignore[arg-type]
            **{key: float(given[key]) for key in _NUMBERS},  # type: ignore[arg-type]
        )
        shapes = (each.shape for each in field.coordinates.values())
        _require(np.broadcast_shapes(field.points.shape, *shapes) == field.points.shape)
        _require(field.means.ndim == 3 and field.means.shape[:2] == times.shape)
        _require(bool(np.isfinite(field.points).all()) and 0 <= field.size < math.inf)
    labels, hs = list(map(str, whole["labels"])), list(map(float, whole["hs"]))
    _require(len(labels) == len(hs) == len(times) > 0)
    ends = {axis: [float(low), float(high)] for axis, (low, high) in whole["ends"].items()}
    broken, is_idle = dict(whole["broken"]), bool(whole["is_idle"])
    return Answer(labels, hs, times, fields, str(whole["kept_level"]), broken, ends, is_idle)


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError
