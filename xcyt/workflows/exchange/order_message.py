"""Reads the orders in an ORM or OML message, of any version from 2.1 on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from hashlib import sha256
from typing import Any

from xcyt.archive.exchange.order import Echo, Order, Request, Value
from xcyt.case import Details, Sex, Specimen, check_length
from xcyt.errors import InputError
from xcyt.workflows.exchange.hl7 import Segment, moment, part, words

MOST_ORDERS = 100
_EARLIEST_YEAR = 1850
LONGEST_NUMBER = 199
_REQUESTS = {
    code: request
    for request, codes in {
        Request.NEW: "NW SN RO PA CH OK",
        Request.CHANGE: "XO XX XR SC NA RL OR RE",
        Request.CANCEL: "CA OC CR DC OD DR RP RU",
    }.items()
    for code in codes.split()
}
_SEXES = {"F": Sex.FEMALE, "M": Sex.MALE, "O": Sex.OTHER, "A": Sex.OTHER}
_SPECIMEN_FIRST = ("O33", "O35", "O39")
_SIDES = {"Left": r"\b(left|lt)\b", "Right": r"\b(right|rt)\b"}
_SIDE_CODES = {"L": "left", "R": "right", "7771000": "left", "24028007": "right"}
_OTHER_SITES = re.compile(
    r"\b(thyroid|parotid|salivary|submandibular|neck|cervi(x|cal)|lung|bronch\w+|pleural?"
    r"|mediastinal|liver|pancrea\w+|kidney|renal|ovar(y|ian)|prostat\w+|inguinal|groin|urine)\b"
)


@dataclass
class _Group:
    """The segments of one order."""

    orc: Segment
    obr: Segment = field(default_factory=Segment)
    spm: Segment = field(default_factory=Segment)
    sac: Segment = field(default_factory=Segment)
    notes: list[Segment] = field(default_factory=list)

    def number(self, place: int) -> Value:
        """The placer's number at 2, by ORC if the two differ; or the filler's at 3, by OBR."""
        both = (self.orc.value(place), self.obr.value(place))[:: 1 if place == 2 else -1]
        return next((each for each in both if part(each)), ())


def orders_in(segments: list[Segment]) -> list[Order | InputError]:
    """Each order of one message, or why that one cannot be read.

    Raises:
        InputError: It is no order, or cannot be understood. The message quotes no patient's detail.
    """
    header = segments[0]
    if (kind := header.text(9).upper()[:3]) not in ("ORM", "OML"):
        what = f"a message of type {kind}" if kind.isalnum() else "of no known type (MSH-9)"
        raise InputError(f"it is {what}, not an order (ORM or OML)")
    patients = [each for each in segments if each.name == "PID"] or [Segment()]
    if len({_patient_id(each) for each in patients}) > 1:
        raise InputError("it names more than one patient")
    groups = _groups(segments[1:], specimen_first=header.text(9, 2) in _SPECIMEN_FIRST)
    if not 0 < len(groups) <= MOST_ORDERS:
        many = f"more than {MOST_ORDERS:,} orders"
        raise InputError(f"it holds {many if groups else 'no order: it has no ORC or OBR segment'}")
    visit = next((each for each in segments if each.name == "PV1"), Segment())
    digest = sha256(repr(segments).encode(errors="replace")).hexdigest()[:32]
    found: list[Order | InputError] = []
    for place, group in enumerate(groups):
        try:
            found.append(_order(header, patients[0], visit, group, f"{digest}.{place}"))
        except InputError as error:
            number = part(group.number(3) or group.number(2))[:LONGEST_NUMBER]
            found.append(InputError(f"order {number}: {error}") if number else error)
    return found


def patient_ids(segments: Iterable[Segment]) -> list[str]:
    """Every identifier that a message gives for a patient."""
    patients = (each for each in segments if each.name == "PID")
    found = (part(value) for pid in patients for n in (2, 3, 4) for value in pid.repetitions(n))
    return list(filter(None, found))


def display_name(name: Value) -> str:
    """A patient's name as "Family, Given Middle"."""
    given = " ".join(filter(None, (part(name, 2), part(name, 3), part(name, 4))))
    return ", ".join(filter(None, (part(name), given)))


def display_provider(provider: Value) -> str:
    """A doctor as "Dr Given Family", or by number if no name is given."""
    return " ".join(filter(None, (part(provider, n) for n in (6, 3, 4, 2, 5)))) or part(provider)


def _groups(segments: list[Segment], *, specimen_first: bool) -> list[_Group]:
    """The orders, without the earlier results that may come with them."""
    groups: list[_Group] = []
    ahead, current, depth = _Group(Segment()), None, 0
    for segment in segments:
        depth += (segment.name == "SGH") - (segment.name == "SGT")
        if depth > 0:
            continue
        if segment.name == "ORC":
            prior = segment.text(1) == "PR" or (segment.text(1) == "RE" and bool(groups))
            current = _Group(segment, spm=ahead.spm, sac=ahead.sac)
            groups += [current] * (not prior)
        elif segment.name == "OBR":
            if current is None or current.obr.name:
                control = Segment("ORC", current.orc.fields[:1] if current else ())
                prior = bool(groups) and segment.text(25) in ("F", "C")
                numbered = not groups or segment.text(2) or segment.text(3)
                current = _Group(control, spm=ahead.spm, sac=ahead.sac)
                groups += [current] * bool(numbered and not prior)
            current.obr = segment
        elif segment.name == "SPM" and (specimen_first or current is None):
            ahead, current = _Group(Segment(), spm=segment), None
        elif segment.name == "SAC" and (specimen_first or current is None):
            ahead.sac = segment
        elif current and segment.name == "SPM" and not current.spm.name:
            current.spm = segment
        elif current and segment.name == "SAC" and not current.sac.name:
            current.sac = segment
        elif segment.name in ("NTE", "DG1", "OBX") and (current or not groups):
            (current or ahead).notes.append(segment)
    for group in groups:
        group.notes[:0] = ahead.notes
    return groups


def _order(header: Segment, pid: Segment, pv1: Segment, group: _Group, digest: str) -> Order:
    orc, obr, spm = group.orc, group.obr, group.spm
    code = orc.text(1).upper() or "NW"
    if code not in _REQUESTS:
        what = "puts an order on hold" if code in ("HD", "OH") else "has an unknown control code"
        raise InputError(f"it {what} (ORC-1 is {code[:2]})")
    placer, filler = part(group.number(2)), part(group.number(3))
    # Some senders have the name of a system where the laboratory's specimen number should be.
    specimen = spm.text(2, 2) if re.search(r"\d", spm.text(2, 2)) else spm.text(2)
    numbers = (spm.text(30), group.sac.text(2), filler, specimen, placer)
    if not (accession := next(filter(None, numbers), "")):
        raise InputError("it has no order number or accession, in ORC, OBR or SPM")
    if max(map(len, (*numbers, _patient_id(pid)))) > LONGEST_NUMBER:
        raise InputError(f"one of its numbers has more than {LONGEST_NUMBER} characters")
    names = [each for each in pid.repetitions(5) if display_name(each)]
    name = next((each for each in names if part(each, 7) == "L"), names[0] if names else ())
    provider = obr.value(16) or orc.value(12) or pv1.value(8)
    given: dict[str, Any] = {
        "patient_id": _patient_id(pid),
        "patient_name": display_name(name),
        "birth_date": _birth_date(pid.text(7)),
        "sex": _SEXES.get(pid.text(8).upper()[:1]),
        "accession": accession,
        "order_number": placer,
        "requester": display_provider(provider),
        "taken_on": _day(spm.text(17), obr.text(7)),
        "received_on": _day(spm.text(18), obr.text(14)),
        "history": "\n".join(dict.fromkeys(filter(None, map(str.strip, _history(group))))),
        **_source(group),
    }
    for key in ("history", "patient_name", "requester", "site"):
        check_length(key, given[key])
    nulls = {"birth_date": pid.is_null(7), "sex": pid.is_null(8), "history": obr.is_null(13)}
    nulls |= {"requester": obr.is_null(16), "taken_on": obr.is_null(7)}
    stated = {key: value for key, value in given.items() if value or nulls.get(key)}
    return Order(
        request=Request.CANCEL if orc.text(5) in ("CA", "DC") else _REQUESTS[code],
        digest=digest,
        details=Details(**stated),
        stated=tuple(stated),
        placer=placer,
        filler=filler or ("" if placer else accession),
        sent=_sent(header.text(7)),
        # Each is cut to the components that version 2.5.1 has.
        echo=Echo(
            sender=header.value(3),
            sending_facility=header.value(4),
            receiver=header.value(5),
            receiving_facility=header.value(6),
            processing=header.value(11)[:1],
            identifiers=tuple(each[:10] for each in _identifiers(pid)),
            name=name[:14],
            patient_class=pv1.value(2)[:1],
            visit=pv1.value(19)[:10],
            placer=group.number(2)[:4],
            filler=group.number(3)[:4],
            service=obr.value(4)[:6],
            provider=provider[:23],
        ),
    )


def _identifiers(pid: Segment) -> list[Value]:
    """Those of PID-3, or else of the older PID-2 or PID-4."""
    fields = ([each for each in pid.repetitions(n) if part(each)] for n in (3, 2, 4))
    return next(filter(None, fields), [])


def _patient_id(pid: Segment) -> str:
    """The medical record number, else the internal number, else the first that is given."""
    rank = {"MR": 0, "MRN": 0, "PI": 1, "SS": 3}
    found = sorted(_identifiers(pid), key=lambda each: rank.get(part(each, 5).upper(), 2))
    return part(found[0]) if found and any(map(str.isalnum, part(found[0]))) else ""


def _birth_date(text: str) -> date | None:
    """A year or a month alone, or a row of zeros or a system's earliest date, is no date."""
    if re.fullmatch(r"(\d{4}(\d\d)?0*)?", text) and not moment(text):
        return None
    if (born := moment(text)) is None or born.date() > date.today():
        raise InputError("its date of birth, PID-7, is not a date, or is in the future")
    return born.date() if born.year >= _EARLIEST_YEAR else None


def _day(*texts: str) -> date | None:
    """The first that has come. An order for a later day gives only an appointment."""
    days = (found.date() for found in map(moment, texts) if found)
    return next(
        (each for each in days if each.year >= _EARLIEST_YEAR and each <= date.today()), None
    )


def _sent(text: str) -> datetime | None:
    found = moment(text) if len(text) >= 12 else None
    return found.astimezone() if found and 1971 < found.year < 3000 else None


def _label(value: Value) -> str:
    """A coded value's text, or its code if it has none."""
    return part(value, 2) or part(value, 9) or part(value)


def _source(group: _Group) -> dict[str, object]:
    """The specimen, side and site, from the fields that describe them and never from notes."""
    spm, source = group.spm, group.obr.value(15)
    old_site, old_modifier = (tuple(zip(source[n])) if len(source) > n else () for n in (3, 4))
    sites, modifiers = (spm.value(8), old_site), (*spm.repetitions(9), old_modifier)
    site = [_label(each) for each in sites if each][:1]
    site += [_label(each) for each in modifiers if part(each) not in _SIDE_CODES]
    site += [" ".join(words(spm.value(14)).split()), part(source, 3)]
    texts = [*site, *(_SIDE_CODES.get(part(each), "") for each in modifiers)]
    texts += [_label(spm.value(4)), words(source)]
    # The test's name speaks only where the specimen's own fields do not.
    described, test = " ".join(texts).casefold(), _label(group.obr.value(4)).casefold()
    for text in (described, test):
        if re.search("breast|mamma|axill", text):
            break
        if other := _OTHER_SITES.search(text):
            raise InputError(f"its specimen is not of the breast or axilla: it says “{other[0]}”")
    sides = _sides(described) or _sides(test)
    return {
        "specimen": _specimen(described) or _specimen(test),
        "side": sides[0] if len(sides) == 1 else "",
        "site": ", ".join(dict.fromkeys(each for each in site if not _says_nothing_more(each))),
    }


def _sides(text: str) -> list[str]:
    return [side for side, pattern in _SIDES.items() if re.search(pattern, text)]


def _specimen(text: str) -> Specimen | None:
    """The axillary tail is breast."""
    if re.search(r"lymph|\bnodes?\b", text):
        return Specimen.AXILLARY_NODE
    if re.search(r"breast|mamma|\btail\b", text):
        return Specimen.BREAST
    return Specimen.AXILLARY_NODE if "axill" in text else None


def _says_nothing_more(site: str) -> bool:
    """Whether the report's own words for the specimen and the side cover it."""
    covered = r"\b(left|right|breast|structure|of|axillary|lymph|node)\b|\W"
    return not re.sub(covered, "", site.casefold())


def _history(group: _Group) -> Iterator[str]:
    """Clinical information, the reason for the study, diagnoses, answers to questions and notes."""
    yield from map(words, group.obr.repetitions(13))
    yield from map(_label, group.obr.repetitions(31))
    for segment in group.notes:
        if segment.name == "NTE":
            yield "\n".join(map(words, segment.repetitions(3)))
        elif segment.name == "DG1":
            yield segment.text(3, 2) or segment.text(4) or segment.text(3)
        elif (kind := segment.text(2)) not in ("ED", "RP"):
            read = _label if kind in ("CE", "CWE", "CNE") else words
            if answer := "\n".join(filter(None, map(read, segment.repetitions(5)))):
                yield f"{_label(segment.value(3))}: {answer} {segment.text(6)}".lstrip(": ")
