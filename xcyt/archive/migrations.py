"""Brings the JSON that Xcyt 0.1.0 stored (format 1) up to today's dataclasses.

A stored record says which format it has, and is upgraded each time it is read, so that a signed
record is never rewritten. Archives, backups and case files all come through `upgraded`.

An attribute that is new and has a default needs nothing here. After renaming, removing or
retyping one, edit the function for its class, which changes the JSON in place.
"""

import base64
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from xcyt.nuclei.nucleus import Exclusion, Source
from xcyt.statistics.columns import FEATURES

Json = dict[str, Any]


def _findings(old: Json) -> None:
    """`xcyt.case.Findings`."""


def _profile(old: Json) -> None:
    """`xcyt.diagnosis.profile.Profile`, with its references."""


def _model(old: Json) -> None:
    """`xcyt.assessment.model.Model`."""


def _assessment(old: Json) -> None:
    """A signed `Assessment`, without its `model`, which is stored apart."""


def _content(old: Json) -> None:
    _findings(old["findings"])


def _case_file(old: Json) -> None:
    _content(old["content"])
    _model(old["model"])
    if old["profile"]:
        _profile(old["profile"])
    old["nuclei"] = [_nucleus(**each) for each in old["nuclei"]]


_UPGRADES: dict[str, Callable[[Json], None]] = {
    "Content": _content,
    "Profile": _profile,
    "Model": _model,
    "Assessment": _assessment,
    "CaseFile": _case_file,
}


def upgraded(kind: type, old: Json) -> Json:
    """Today's JSON for a dataclass of this kind, given format 1's."""
    if upgrade := _UPGRADES.get(kind.__name__):
        upgrade(old)
    return old


_NUCLEUS_HEAD = struct.Struct("<I???d")
"""Bytes of text; whether it is edited, has a confidence and is measured; the confidence."""


def upgraded_nucleus(record: bytes) -> Json:
    """Today's JSON for format 1's binary record: a head, three words, features and outline."""
    length, edited, has_confidence, measured, confidence = _NUCLEUS_HEAD.unpack_from(record)
    start = _NUCLEUS_HEAD.size + length
    source, excluded, identifier = record[_NUCLEUS_HEAD.size : start].decode().split(" ", 2)
    numbers = np.frombuffer(record, "<f8", offset=start)
    return _nucleus(
        outline=numbers[len(FEATURES) * measured :],
        features=numbers[: len(FEATURES)].tolist() if measured else None,
        id=identifier,
        source=Source[source],
        edited=edited,
        confidence=confidence if has_confidence else None,
        excluded=Exclusion[excluded] if excluded else None,
    )


def _nucleus(outline: object, features: list[float] | None, **others: object) -> Json:
    return others | {
        "outline": base64.b64encode(np.asarray(outline, "<f8").tobytes()).decode(),
        "features": features and dict(zip(FEATURES, features, strict=True)),
    }
