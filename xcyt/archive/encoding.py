"""Encodes dataclasses and nuclei as stored records: JSON, with its format and a checksum."""

import binascii
import json
import zlib
from collections.abc import Iterable
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import ConfigDict, GetPydanticSchema, TypeAdapter, ValidationError
from pydantic_core import core_schema
from typing_extensions import TypedDict

from xcyt.archive import migrations
from xcyt.archive.errors import UnreadableError, parsing
from xcyt.nuclei.nucleus import Nucleus, Outline

T = TypeVar("T")

_FORMAT_2 = b"2"
"""Stands before a record's JSON. No record of format 1 begins with `2{`."""

_A_PASS = 200
"""Nuclei parsed at once. No other thread runs meanwhile, not even the window's."""
_PACKED: WeakKeyDictionary[Nucleus, bytes] = WeakKeyDictionary()

# A stored key that its dataclass no longer has is refused, never dropped in silence.
_EXACT = ConfigDict(
    extra="forbid",
    ser_json_inf_nan="constants",
    ser_json_bytes="base64",
    val_json_bytes="base64",
)


def _nucleus_record(nucleus: Nucleus) -> dict[str, object]:
    points = np.asarray(nucleus.outline, "<f8").tobytes()
    return vars(nucleus) | {"outline": binascii.b2a_base64(points, newline=False).decode()}


def _nucleus(record: dict[str, Any]) -> Nucleus:
    points = np.frombuffer(binascii.a2b_base64(record.pop("outline", "")), "<f8")
    return Nucleus(outline=points.reshape(-1, 2).copy(), **record)


def _nucleus_schema(_: object, schema_of: Any) -> core_schema.CoreSchema:
    attributes = get_type_hints(Nucleus) | {"outline": str}
    record = schema_of.generate_schema(TypedDict("Record", attributes, total=False))  # type: ignore[operator]
    writer = core_schema.plain_serializer_function_ser_schema(_nucleus_record, return_schema=record)
    return core_schema.no_info_after_validator_function(_nucleus, record, serialization=writer)


StoredNucleus = Annotated[Nucleus, GetPydanticSchema(_nucleus_schema)]
"""A nucleus in JSON: each attribute by name, and the outline as little-endian doubles in Base64."""


@cache
def _adapter(kind: type) -> TypeAdapter[tuple[Any]]:
    # A plain dataclass takes pydantic's settings only from a container around it.
    container: Any = GenericAlias(tuple, kind)
    return TypeAdapter(container, config=_EXACT)


@cache
def _row_adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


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


def from_row(kind: type[T], row: Any, **others: object) -> T:
    """The dataclass whose attributes are columns of a database's row, or the `others`."""
    key: type = kind
    with parsing():
        value: T = _row_adapter(key).validate_python(row._asdict() | others)
    return value


def upgraded_json(kind: type, data: bytes) -> bytes:
    """Today's JSON for a dataclass of this kind, given format 1's."""
    try:
        return json.dumps(migrations.upgraded(kind, json.loads(data))).encode()
    except (AttributeError, LookupError, TypeError, ValueError):
        raise UnreadableError(f"`{kind.__name__}` cannot be read") from None


def with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


def checked(stored: object) -> bytes:
    """The data that `with_checksum` was given. Raises UnreadableError if it has changed."""
    if not isinstance(stored, bytes) or zlib.crc32(stored[:-4]).to_bytes(4) != stored[-4:]:
        raise UnreadableError("a record fails its checksum")
    return stored[:-4]


def pack(value: object, *, without: tuple[str, ...] = ()) -> bytes:
    """A dataclass as a record."""
    return with_checksum(_FORMAT_2 + to_json(value, without=without))


def json_of(kind: type, stored: object) -> bytes:
    """Today's JSON from a record of any format."""
    data = checked(stored)
    return data[1:] if data.startswith(_FORMAT_2) else upgraded_json(kind, data)


def unpack(kind: type[T], stored: object) -> T:
    return from_json(kind, json_of(kind, stored))


def pack_ahead(nuclei: Iterable[Nucleus]) -> None:
    """Make their records now, on any thread, for the next `pack_nucleus` of each."""
    for nucleus in nuclei:
        _PACKED[nucleus] = pack_nucleus(nucleus)


def pack_nucleus(nucleus: Nucleus | Outline) -> bytes:
    """A nucleus, or a deleted one's outline, as a record."""
    whole = nucleus if isinstance(nucleus, Nucleus) else Nucleus(outline=nucleus, id="")
    if record := _PACKED.pop(whole, None):
        return record
    return with_checksum(_FORMAT_2 + _adapter(StoredNucleus).dump_json((whole,))[1:-1])


def unpack_nuclei(stored: Iterable[object]) -> list[Nucleus]:
    """The nuclei in records of any format. Those of today's are parsed many to a pass."""
    records = list(map(checked, stored))
    current = [record[1:] for record in records if record.startswith(_FORMAT_2 + b"{")]
    passes = (b",".join(current[at : at + _A_PASS]) for at in range(0, len(current), _A_PASS))
    parsed = (each for part in passes for each in from_json(list[StoredNucleus], b"[%b]" % part))
    return [
        next(parsed) if record.startswith(_FORMAT_2 + b"{") else migrations.nucleus(record)
        for record in records
    ]
