"""Brings the JSON that Xcyt 0.1.0 stored (format 1) up to today's dataclasses.

A stored record says which format it has, and is upgraded each time it is read, so that a signed
record is never rewritten. Archives, backups and case files all come through `upgraded`.

An attribute that is new and has a default needs nothing here. After renaming, removing or
retyping one, write or edit the function for its class, which changes the JSON in place.
"""

import base64
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source
from xcyt.statistics.columns import FEATURES

Json = dict[str, Any]


def _profile(old: Json) -> None:
    """`xcyt.diagnosis.profile.Profile`, with its references."""
    benign, cancers = old["references"], old.pop("cancers")
    old["references"] = [
        each | {"malignant": number >= len(benign), "patient": str(number)}
        for number, each in enumerate(benign + cancers)
    ]


def _signature(old: Json) -> None:
    old["layout"] = 1


def _content(old: Json) -> None:
    findings = old["findings"]
    cancer, invasive = findings.pop("cancer_confirmed"), findings.pop("invasive_non_metastatic")
    findings["confirmed"] = "invasive" if invasive else "cancer" if cancer else "nothing"


def _case_file(old: Json) -> None:
    _content(old["content"])
    if old["profile"]:
        _profile(old["profile"])
    for each in old["nuclei"]:
        each["outline"] = base64.b64encode(np.array(each["outline"], "<f8").tobytes()).decode()
        each["features"] = each["features"] and dict(zip(FEATURES, each["features"], strict=True))


_UPGRADES: dict[str, Callable[[Json], None]] = {
    "Content": _content,
    "Profile": _profile,
    "Signature": _signature,
    "CaseFile": _case_file,
}


def upgraded(kind: type, old: Json) -> Json:
    """Today's JSON for a dataclass of this kind, given format 1's."""
    if upgrade := _UPGRADES.get(kind.__name__):
        upgrade(old)
    return old


_NUCLEUS_HEAD = struct.Struct("<I???d")
"""Bytes of text; whether it is edited, has a confidence and is measured; the confidence."""


def nucleus(record: bytes) -> Nucleus:
    """The nucleus in format 1's binary record: a head, three words, features and outline."""
    length, edited, has_confidence, measured, confidence = _NUCLEUS_HEAD.unpack_from(record)
    start = _NUCLEUS_HEAD.size + length
    source, excluded, identifier = record[_NUCLEUS_HEAD.size : start].decode().split(" ", 2)
    numbers = np.frombuffer(record, "<f8", offset=start)
    features = dict(zip(FEATURES, numbers[: len(FEATURES)].tolist(), strict=False))
    return Nucleus(
        outline=numbers[len(FEATURES) * measured :].reshape(-1, 2).copy(),
        features=features if measured else None,
        id=identifier,
        source=Source[source],
        edited=edited,
        confidence=confidence if has_confidence else None,
        excluded=Exclusion[excluded] if excluded else None,
    )
