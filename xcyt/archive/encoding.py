"""Values as bytes and back, exactly, with a checksum that shows damage before it is believed."""

import sqlite3
import struct
import zlib
from functools import cache
from hashlib import sha256
from types import GenericAlias
from typing import Any, TypeVar

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from xcyt.archive.errors import UnreadableError
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Outline, Source
from xcyt.statistics.columns import FEATURES

T = TypeVar("T")

# A stored key that its dataclass no longer has is refused, never dropped in silence.
_EXACT = ConfigDict(
    extra="forbid",
    ser_json_inf_nan="constants",
    ser_json_bytes="base64",
    val_json_bytes="base64",
)
# Bytes of text; whether it is edited, has a confidence and is measured; the confidence.
_NUCLEUS_HEAD = struct.Struct("<I???d")
_SOURCES = {source.name: source for source in Source}
_EXCLUSIONS = {"": None} | {reason.name: reason for reason in Exclusion}


@cache
def _adapter(kind: type) -> TypeAdapter[tuple[Any]]:
    # A plain dataclass takes pydantic's settings only from a container around it.
    container: Any = GenericAlias(tuple, kind)
    return TypeAdapter(container, config=_EXACT)


def to_json(value: object, *, without: tuple[str, ...] = ()) -> bytes:
    """A dataclass as JSON, less any members that are kept elsewhere."""
    kind: type = type(value)
    return _adapter(kind).dump_json((value,), exclude={0: set(without)})[1:-1]


def with_members(data: bytes, **members: bytes) -> bytes:
    """A JSON object with the members that `to_json` left out put back."""
    return data[:-1] + b"".join(b',"%b":%b' % (k.encode(), v) for k, v in members.items()) + b"}"


def from_json(kind: type[T], data: bytes) -> T:
    key: type = kind
    try:
        value: T = _adapter(key).validate_json(b"[" + data + b"]")[0]
    except ValidationError as error:
        # Pydantic's own message quotes the input, which may be a patient's details.
        place = ".".join(str(part) for part in error.errors()[0]["loc"][1:]) or kind.__name__
        raise UnreadableError(f"`{place}` cannot be read") from None
    return value


def sealed(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


def unsealed(stored: object) -> bytes:
    if not isinstance(stored, bytes) or zlib.crc32(stored[:-4]).to_bytes(4) != stored[-4:]:
        raise UnreadableError("a record fails its checksum")
    return stored[:-4]


def pack(value: object) -> bytes:
    """A dataclass as sealed JSON."""
    return sealed(to_json(value))


def unpack(kind: type[T], stored: object) -> T:
    return from_json(kind, unsealed(stored))


def pack_nucleus(nucleus: Nucleus | Outline) -> bytes:
    """A head, three words, then the features and the outline as little-endian doubles."""
    if not isinstance(nucleus, Nucleus):
        nucleus = Nucleus(outline=nucleus, id="")
    excluded = nucleus.excluded.name if nucleus.excluded else ""
    words = f"{nucleus.source.name} {excluded} {nucleus.id}".encode()
    head = _NUCLEUS_HEAD.pack(
        len(words),
        nucleus.edited,
        nucleus.confidence is not None,
        nucleus.features is not None,
        nucleus.confidence or 0.0,
    )
    features = b"" if nucleus.features is None else np.asarray(nucleus.features, "<f8").tobytes()
    return sealed(head + words + features + np.asarray(nucleus.outline, "<f8").tobytes())


def unpack_nucleus(stored: object) -> Nucleus:
    record = unsealed(stored)
    length, edited, has_confidence, measured, confidence = _NUCLEUS_HEAD.unpack_from(record)
    start = _NUCLEUS_HEAD.size + length
    source, excluded, identifier = record[_NUCLEUS_HEAD.size : start].decode().split(" ", 2)
    numbers = np.frombuffer(record, "<f8", offset=start).copy()
    features = len(FEATURES) if measured else 0
    return Nucleus(
        outline=numbers[features:].reshape(-1, 2),
        id=identifier,
        source=_SOURCES[source],
        edited=edited,
        confidence=confidence if has_confidence else None,
        excluded=_EXCLUSIONS[excluded],
        features=numbers[:features] if measured else None,
    )


def keep_document(db: sqlite3.Connection, value: object) -> str:
    """Store a value that many cases share, once, and return its digest."""
    data = to_json(value)
    digest = sha256(data).hexdigest()
    row = (digest, type(value).__name__, sealed(data))
    db.execute("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", row)
    return digest


def read_document(db: sqlite3.Connection, kind: type[T], digest: str) -> T:
    return from_json(kind, document_json(db, digest))


def document_json(db: sqlite3.Connection, digest: str) -> bytes:
    row = db.execute("SELECT json FROM documents WHERE digest = ?", (digest,)).fetchone()
    return unsealed(row and row["json"])
