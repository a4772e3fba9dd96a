"""Writes a signed report as an HL7 v2.5.1 ORU^R01 message."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import count
from typing import NamedTuple

from xcyt.archive.exchange.order import Echo, order_answered
from xcyt.archive.exchange.outbox import Kind, Result
from xcyt.archive.keys import short_id
from xcyt.archive.report import Report, Stamp, archived_report
from xcyt.archive.store import Archive
from xcyt.case import Category, Details, Sex
from xcyt.errors import InputError
from xcyt.workflows.exchange.hl7 import encode, escape
from xcyt.workflows.exchange.order_message import display_name, display_provider
from xcyt.workflows.reporting.report_text import CATEGORIES, Part, Section, report_sections

DrawPdf = Callable[[Report], bytes]
"""The report as it is printed. The library draws no pages, so its caller does."""

VERSION = "2.5.1"
LONGEST_VALUE = 199
"""Characters in one line of text, escapes included, which is what strict readers allow."""

_LOINC = {
    Part.SPECIMEN: "22633-2",
    Part.HISTORY: "22636-5",
    Part.DESCRIPTION: "22635-7",
    Part.CONCLUSION: "22637-3",
    Part.NOTES: "22638-1",
    Part.ADDENDUM: "35265-8",
}
_STUDY = "33716-2^Non-gynecological cytology study^LN"
_RESULT_STATUS = {
    Kind.FINAL: "F",
    Kind.CORRECTED: "C",
    Kind.ADDENDUM: "C",
    Kind.VOID: "X",
    Kind.MISFILED: "X",
}
_FLAGS = {
    Category.BENIGN: "N",
    Category.ATYPICAL: "A",
    Category.SUSPICIOUS: "A",
    Category.MALIGNANT: "A",
}
_SEXES = {Sex.FEMALE: "F", Sex.MALE: "M", Sex.OTHER: "O"}
_SIDES = {"left": "L^Left^HL70495", "right": "R^Right^HL70495"}
_MISFILED = "This report was filed under the wrong patient or accession. Do not act on it."


class _Observation(NamedTuple):
    """What one OBX segment says. `value` and `units` are escaped already."""

    kind: str
    code: str
    value: str
    place: str = ""
    units: str = ""
    flag: str = ""
    addendum: int = 0
    """The number of the addendum that it is part of, if any."""


def result_message(archive: Archive, result: Result, draw_pdf: DrawPdf) -> bytes:
    """The message in UTF-8. It says how the report stood then, whatever has been done since."""
    report = _report(archive, result)
    details, signature = report.case.details, report.signature
    assert signature is not None
    if not details.patient_id:
        raise InputError("A result needs the patient's ID, and this report has none")
    with archive.database.reading() as db:
        order = order_answered(db, result.case_id, details)
    echo, ordered = (order.echo, order.details) if order else (Echo(), Details())
    status, when = _RESULT_STATUS[result.kind], _time(result.time)

    def as_ordered(name: str, field: str) -> str:
        """The order's own field, with all of its parts, while the case still says the same."""
        typed = getattr(details, name)
        return field if field and typed == getattr(ordered, name) else escape(typed)

    placer = encode(echo.placer) or escape(details.order_number)
    filler = as_ordered("accession", encode(echo.filler)) or short_id(result.case_id)
    provider = details.requester and f"^{escape(details.requester)}"
    if details.requester == display_provider(echo.provider):
        provider = encode(echo.provider)
    segments = [
        _header(report, result, echo),
        _segment(
            "PID",
            set_id_pid="1",
            patient_identifier_list="~".join(map(encode, echo.identifiers))
            or escape(details.patient_id),
            patient_name=_name(details.patient_name, echo),
            date_time_of_birth=_day(details.birth_date),
            administrative_sex=_SEXES[details.sex] if details.sex else "",
        ),
        _segment(
            "PV1",
            set_id_pv1="1",
            patient_class=encode(echo.patient_class) or "U",
            visit_number=encode(echo.visit),
        ),
        _segment(
            "ORC",
            order_control="RE",
            placer_order_number=placer,
            filler_order_number=filler,
            order_status="CA" if status == "X" else "CM",
            ordering_provider=provider,
        ),
        _segment(
            "OBR",
            set_id_obr="1",
            placer_order_number=placer,
            filler_order_number=filler,
            universal_service_identifier=encode(echo.service) or _STUDY,
            observation_date_time=_day(details.taken_on),
            specimen_received_date_time=_day(details.received_on),
            ordering_provider=provider,
            results_rpt_status_chng_date_time=when,
            diagnostic_serv_sect_id="CP",
            result_status=status,
            principal_result_interpreter=f"&{escape(signature.signer)}^{_time(signature.time)}",
        ),
    ]
    for number, each in enumerate(_observations(report, result, draw_pdf(report)), 1):
        segments.append(
            _segment(
                "OBX",
                set_id_obx=str(number),
                value_type=each.kind,
                observation_identifier=each.code,
                observation_sub_id=each.place,
                observation_value=each.value,
                units=each.units,
                abnormal_flags=each.flag,
                observation_result_status=_status(each, result),
            )
        )
    segments.append(
        _segment(
            "SPM",
            set_id_spm="1",
            specimen_id=f"^{escape(details.accession)}" if details.accession else "",
            specimen_type="ASP^Aspirate^HL70487",
            specimen_collection_method="FNA^Fine-needle aspiration^HL70488",
            specimen_source_site=_local(details.specimen, details.specimen.capitalize()),
            specimen_source_site_modifier=_SIDES.get(details.side.casefold(), ""),
            specimen_collection_date_time=_day(details.taken_on),
            specimen_received_date_time=_day(details.received_on),
        )
    )
    return "".join(f"{each}\r" for each in segments).encode()


def _report(archive: Archive, result: Result) -> Report:
    report = archived_report(archive, result.case_id, result.version)
    withdrawn = {Kind.VOID: Stamp.VOID, Kind.MISFILED: Stamp.VOID}
    stamp = withdrawn.get(result.kind, Stamp.AMENDED if result.version > 1 else Stamp.SIGNED)
    return replace(report, stamp=stamp, addenda=report.addenda[: result.addenda])


def _header(report: Report, result: Result, echo: Echo) -> str:
    laboratory = escape(report.letterhead.laboratory[:20].strip())
    return _segment(
        "MSH",
        sending_application=encode(echo.receiver) or "XCYT",
        sending_facility=encode(echo.receiving_facility) or laboratory,
        receiving_application=encode(echo.sender),
        receiving_facility=encode(echo.sending_facility),
        date_time_of_message=_time(result.time),
        message_type="ORU^R01^ORU_R01",
        message_control_id=result.control_id,
        processing_id="T" if report.case.synthetic else _processing(echo),
        version_id=VERSION,
        character_set="UNICODE UTF-8",
    )


def _processing(echo: Echo) -> str:
    """The answer to a training or a debugging order is marked as one too."""
    return asked if (asked := encode(echo.processing)) in ("T", "D") else "P"


def _name(typed: str, echo: Echo) -> str:
    """Only a comma tells the family name, so a name without one is sent whole."""
    if typed and typed == display_name(echo.name):
        return encode(echo.name)
    family, _, given = typed.partition(",")
    return encode(((family.strip(),), (given.strip(),))) or "^^^^^^U"


def _observations(report: Report, result: Result, pdf: bytes) -> Iterator[_Observation]:
    addenda = count(1)
    for section in report_sections(report):
        if section.part is Part.CATEGORY and (category := report.case.category):
            code, name = _local(section.part, section.heading), CATEGORIES[category]
            yield _Observation("CE", code, _local(category, name), flag=_FLAGS.get(category, ""))
            continue
        if section.part is Part.WITHDRAWN and result.kind is Kind.MISFILED:
            section = replace(section, text=_MISFILED)
        yield from _lines(section, next(addenda) if section.part is Part.ADDENDUM else 0)
    yield from _figures(report)
    data = f"^AP^PDF^Base64^{b64encode(pdf).decode()}"
    yield _Observation("ED", _local("report_pdf", "Report as PDF"), data)


def _lines(section: Section, addendum: int) -> Iterator[_Observation]:
    """A segment for each line, numbered 1, 2, 3. The pieces of a long one are 2.1, 2.2."""
    code = _local(section.part, section.heading)
    if section.part in _LOINC:
        code = f"{_LOINC[section.part]}^{escape(section.heading)}^LN"
    for number, line in enumerate(section.text.splitlines(), 1):
        pieces = _pieces(line)
        for piece, text in enumerate(pieces, 1):
            place = f"{addendum}." * (addendum > 0) + str(number) + f".{piece}" * (len(pieces) > 1)
            yield _Observation("TX", code, text, place, addendum=addendum)


def _pieces(line: str) -> list[str]:
    """The escaped line, cut after spaces where it can be. Joined, the pieces give it back."""
    pieces = [""]
    for word in re.findall(r"\S+\s*|\s+", line):
        whole = escape(word)
        for text in [whole] if len(whole) <= LONGEST_VALUE else map(escape, word):
            if len(pieces[-1]) + len(text) > LONGEST_VALUE:
                pieces.append("")
            pieces[-1] += text
    return pieces


def _figures(report: Report) -> Iterator[_Observation]:
    """The numbers of the image analysis, for a system that stores or charts them."""

    def number(code: str, name: str, value: float, units: str, digits: int = 1) -> _Observation:
        return _Observation("NM", _local(code, name), f"{value:.{digits}f}", units=units)

    assessment, percent, microns = report.assessment, "%^percent^UCUM", "um^micrometre^UCUM"
    if diagnosis := report.diagnosis:
        call = _local(diagnosis.call, diagnosis.call.capitalize())
        yield _Observation("CE", _local("call", "Image analysis call"), call)
        for code, name, share in (
            ("probability", "Probability of malignancy", diagnosis.probability),
            ("probability_low", "Its 90% interval, from", diagnosis.interval[0]),
            ("probability_high", "Its 90% interval, to", diagnosis.interval[1]),
        ):
            # Rounding must not make a certainty of it.
            yield number(code, name, min(max(100 * share, 0.1), 99.9), percent)
    if report.case.fields:
        yield number("nuclei", "Nuclei measured", assessment.nuclei_in_statistics, "", 0)
    if (sizes := assessment.sizes) and sizes.credible and not sizes.approximate:
        yield number("diameter_mean", "Mean nuclear diameter", sizes.mean_um, microns)
        yield number("diameter_sd", "SD of nuclear diameter", sizes.sd_um, microns)
        yield number("diameter_largest", "Largest nuclear diameter", sizes.largest_um, microns)


def _status(each: _Observation, result: Result) -> str:
    """OBX-11. An addendum corrects nothing but the PDF, which now carries it."""
    if _RESULT_STATUS[result.kind] == "X":
        return "W"
    if result.kind is Kind.ADDENDUM:
        new = each.addendum == result.addenda
        return "C" if each.kind == "ED" or (result.version > 1 and not new) else "F"
    return _RESULT_STATUS[result.kind]


def _local(code: str, name: str) -> str:
    return f"{code.upper().replace(' ', '_')}^{escape(name)}^L"


def _segment(name: str, **fields: str) -> str:
    """The fields go by the standard's names, and are escaped already."""
    from hl7apy.core import Segment

    segment = Segment(name, version=VERSION)
    if name == "MSH":
        segment.msh_1, segment.msh_2 = "|", "^~\\&"
    for field, text in fields.items():
        for place, repetition in enumerate(text.split("~") if text else []):
            getattr(segment, field)[place] = repetition
    return str(segment.to_er7())


def _time(when: datetime) -> str:
    return f"{when:%Y%m%d%H%M%S%z}"


def _day(when: date | None) -> str:
    return when.isoformat().replace("-", "") if when else ""
