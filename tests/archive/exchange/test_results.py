"""What each result says, as hl7apy validates it and python-hl7 reads it."""

import re
import time
from base64 import b64decode
from dataclasses import replace
from itertools import count, groupby

import hl7
import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.archive.edits import retyped
from tools.testing.orders import order
from tools.testing.random_cases import random_case
from xcyt.archive.erasure import erase_patient
from xcyt.archive.exchange.folders import Folders, save_folders
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.reporting import records
from xcyt.case import Category, Details, Narrative
from xcyt.errors import InputError, XcytError
from xcyt.workflows.exchange.delivery import deliver, send_again, waiting


def validate(message):
    """hl7apy's strict mode takes any part of OBX-5 for a 199-letter string, so no real PDF fits."""
    parse_message(str(message), VALIDATION_LEVEL.STRICT).validate()


def field(message, name, number):
    return str(message.segment(name)[number])


def observations(message, code):
    return [each for each in message.segments("OBX") if str(each[3][0][0]) == code]


def text_of(message, code):
    lines = groupby(observations(message, code), key=lambda each: str(each[4]).split(".")[0])
    return "\n".join("".join(message.unescape(str(each[5])) for each in line) for _, line in lines)


def statuses(message):
    return field(message, "OBR", 25), {str(each[11]) for each in message.segments("OBX")}


def pdf(message):
    return b64decode(str(observations(message, "REPORT_PDF")[0][5][0][4]))


def amend(archive, sign, case_id, category=Category.BENIGN, **details):
    archive.amend(case_id, "A second look")
    return sign(retyped(archive, archive.load(case_id).case, **details), category)


def test_each_act_sends_one_result_as_things_stood_then(archive, ordered, sign, engine):
    case = ordered()
    sign(case)
    archive.add_addendum(case.id, "ER is positive")
    amend(archive, sign, case.id, Category.MALIGNANT)
    archive.amend(case.id, "Thought better of")
    archive.discard_amendment(case.id)
    archive.void(case.id, "The wrong slide")
    final, added, corrected, void = messages = engine()
    assert list(map(statuses, messages)) == [
        ("F", {"F"}),
        ("C", {"F", "C"}),
        ("C", {"C"}),
        ("X", {"W"}),
    ]
    assert list(map(pdf, messages)) == [
        b"%PDF SIGNED 0",
        b"%PDF SIGNED 1",
        b"%PDF AMENDED 1",
        b"%PDF VOID 1",
    ]
    categories = [str(observations(each, "CATEGORY")[0][5][0][0]) for each in messages]
    assert categories == ["BENIGN", "BENIGN", "MALIGNANT", "MALIGNANT"]
    assert not observations(final, "35265-8") + observations(final, "WITHDRAWN")
    assert str(observations(added, "35265-8")[0][5]) == "ER is positive"
    assert "previously Benign" in text_of(corrected, "AMENDMENT")
    assert "voided" in text_of(void, "WITHDRAWN")
    assert len({field(each, "MSH", 10) for each in messages}) == 4
    for message in messages:
        validate(message)
    assert engine() == []
    assert [each.action for each in archive.history(case.id)].count("result sent") == 4


@pytest.mark.sqlite_only
def test_a_result_answers_its_order_and_carries_the_figures(archive, ordered, sign, engine):
    signed = sign(ordered(patient="N5^^^NATION^NH~H100^^^GENERAL^MR"))
    (message,) = engine()
    wanted = {
        ("MSH", 3): "CYTOLOGY",
        ("MSH", 5): "WARDS",
        ("MSH", 9): "ORU^R01^ORU_R01",
        ("MSH", 12): "2.5.1",
        ("PID", 3): "N5^^^NATION^NH~H100^^^GENERAL^MR",
        ("PID", 5): "Testpatient^Ada",
        ("PID", 7): "19700203",
        ("PV1", 19): "V55^^^GENERAL",
        ("ORC", 2): "P-C24-1^WARD",
        ("OBR", 3): "C24-1",
        ("OBR", 4): "FNAB^Breast FNA^L",
        ("OBR", 16): "D7^Testsurgeon^Bo^^^Dr",
        ("SPM", 9): "L^Left^HL70495",
    }
    assert {place: field(message, *place) for place in wanted} == wanted
    diagnosis = signed.signature.assessment.diagnosis
    figures = [float(str(observations(message, code)[0][5])) for code in ("PROBABILITY", "NUCLEI")]
    assert figures == pytest.approx([100 * diagnosis.probability, 20], abs=0.11)
    assert text_of(message, "22636-5") == "Lump for two months"


@pytest.mark.sqlite_only
def test_a_report_moved_to_another_patient_is_withdrawn_from_the_first(
    archive, ordered, sign, engine
):
    case = ordered()
    sign(case)
    amend(archive, sign, case.id, patient_id="H200", patient_name="Otherpatient, Eve")
    _, withdrawn, moved = engine()
    assert (field(withdrawn, "PID", 3), statuses(withdrawn)) == ("H100^^^GENERAL^MR", ("X", {"W"}))
    assert (field(moved, "PID", 3), statuses(moved)) == ("H200", ("F", {"F"}))
    assert "Otherpatient" not in str(withdrawn)
    assert not re.search("Testpatient|H100|V55", str(moved))
    assert field(moved, "ORC", 2) == field(moved, "OBR", 2) == ""
    validate(withdrawn), validate(moved)


@pytest.mark.sqlite_only
def test_a_case_typed_in_place_of_a_voided_one_answers_its_order(
    archive, ordered, draft, sign, engine
):
    archive.void(sign(ordered()).case.id, "Begin again")
    sign(draft(patient_id="H100", accession="C24-1"))
    assert field(engine()[-1], "ORC", 2) == "P-C24-1^WARD"


def test_samples_references_and_other_laboratories_cases_are_never_sent(
    archive, draft, sign, engine, random
):
    sample = random_case(random, patient_id="S1")
    (outlined,) = sample.fields
    sample = sample.with_fields((replace(outlined, field=replace(outlined.field, synthetic=True)),))
    archive.add(sample)
    archive.add(theirs := random_case(random, patient_id="S2"), model=archive.models.current())
    archive.set_follow_up((old := draft(patient_id="")).id, FollowUp(diagnosis=Confirmed.BENIGN))
    archive.save(old, reference := replace(old, details=Details(patient_id="S3")))
    for case in (sample, theirs, reference):
        sign(case)
        with pytest.raises(InputError, match="not for the hospital"):
            send_again(archive, case.id)
        archive.void(case.id, "Tidying up")
    archive.propose(draft(), Category.MALIGNANT)
    assert engine() == []
    archive.set_follow_up((late := draft()).id, FollowUp(diagnosis=Confirmed.BENIGN))
    sign(late)
    assert len(engine()) == 1


def test_nothing_is_queued_until_sending_is_on_or_if_signing_fails(
    archive, draft, sign, results, engine, monkeypatch
):
    save_folders(archive.home, archive.database, Folders(results=results), sending=False)
    earlier = sign(draft()).case
    save_folders(archive.home, archive.database, Folders(results=results), sending=True)
    with monkeypatch.context() as patch:
        patch.setattr("xcyt.archive.exchange.outbox._add", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            sign(failed := draft())
    assert (archive.load(failed.id).status, waiting(archive)) == ("draft", [])
    send_again(archive, earlier.id), send_again(archive, earlier.id)
    (message,) = engine()
    assert statuses(message) == ("F", {"F"})
    validate(message)


LINE = st.lists(
    st.sampled_from(
        [*'|^~\\&"', "\\F\\", "\\.br\\", "\\X41\\", "OBX|", " ", "\t", "|" * 70, "word " * 45]
    )
    | st.characters(categories=["L", "N", "P", "S"]),
    max_size=12,
).map(lambda parts: f"<{''.join(parts)}>")
_numbers = count()


@pytest.mark.sqlite_only
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(
    lines=st.lists(LINE | st.just(""), max_size=4), name=LINE.filter(lambda text: len(text) < 60)
)
def test_text_stays_text(archive, draft, sign, engine, lines, name):
    text, name = "\n".join(["First", *lines, "Last"]), name.replace(",", "")
    patient = f"{next(_numbers)}{name}"
    case = draft(patient_id=patient, patient_name=name, accession=patient, requester=name)
    archive.save(case, case := replace(case, narrative=Narrative(conclusion=text)))
    sign(case)
    (message,) = engine()
    validate(message)
    assert text_of(message, "22637-3") == text
    read = [message.unescape(field(message, *at)) for at in (("PID", 3), ("PID", 5), ("OBR", 3))]
    assert read == [patient, name, patient]


@pytest.mark.sqlite_only
def test_control_codes_cannot_end_a_segment_or_a_frame(archive, draft, sign, engine):
    sign(draft(patient_name="A\rPID|2\x1c", notes="one\x0btwo\x1c\rMSH|^~\\&|x\x00"))
    (message,) = engine()
    assert len(message.segments("PID")) == len(hl7.split_file(str(message))) == 1
    assert not re.search("[\0\v\x1c\n]", str(message))


@pytest.mark.parametrize("erased", [False, True])
def test_a_draft_given_to_another_patient_leaves_the_first_ones_order_behind(
    archive, ordered, sign, engine, traces, erased
):
    case = retyped(archive, ordered(), patient_id="H200", patient_name="Otherpatient, Eve")
    if erased:
        erase_patient(archive, "H100")
        assert traces("P-C24-1", "Lump for two months") == []
    assert sign(archive.load(case.id).case).case.details.order_number == ""
    assert "P-C24-1" not in str(engine()[0])


def test_a_corrected_accession_answers_the_order_that_has_it(
    archive, ordered, arrive, sign, engine
):
    case = ordered()
    arrive(order("C24-2", source="^^^Breast^R"))
    sign(retyped(archive, case, accession="C24-2", side="Right"))
    (message,) = engine()
    assert (field(message, "OBR", 2), field(message, "OBR", 3)) == ("P-C24-2^WARD", "C24-2")
    assert text_of(message, "ORDER") == "P-C24-2"


def test_a_draft_kept_after_a_conflict_cannot_send_a_second_final_result(
    archive, ordered, sign, engine
):
    case = ordered()
    copy = archive.save_copy(replace(case, details=replace(case.details, side="right")))
    sign(case)
    with pytest.raises(InputError, match=f"already has a signed report.*{case.id[:8]}"):
        sign(copy)
    assert len(engine()) == 1
    archive.void(case.id, "The other draft is right")
    assert sign(copy).signature.version == 1


def test_a_withdrawal_goes_before_the_report_that_takes_its_place(archive, ordered, sign, engine):
    older = ordered()
    newer = sign(archive.save_copy(older)).case
    engine()
    archive.void(newer.id, "The other draft is right")
    time.sleep(1)  # The engine goes by the files' names, which are timed to the second.
    sign(older)

    def fail_if_void(report):
        if report.withdrawn:
            raise XcytError("no page")
        return b"%PDF"

    assert deliver(archive, fail_if_void).sent == []
    assert [field(each, "OBR", 25) for each in engine()] == ["X", "F"]


def test_a_withdrawal_keeps_its_turn_when_more_is_added_to_its_case(
    archive, ordered, draft, sign, engine, draw
):
    hers, misfiled = draft(patient_id="H100"), sign(ordered()).case
    engine()
    amend(archive, sign, misfiled.id, patient_id="H200", patient_name="Eve", accession="C24-9")
    sign(retyped(archive, hers, accession="C24-1"))
    archive.add_addendum(misfiled.id, "ER is positive")
    assert [(each.case_id, each.kind.withdraws) for each in deliver(archive, draw).sent] == [
        (misfiled.id, True),
        (hers.id, False),
        (misfiled.id, False),
        (misfiled.id, False),
    ]


def test_each_order_of_one_accession_gets_its_own_result(archive, ordered, sign, engine):
    sign(ordered())
    sign(ordered(placer="P-2", source="^^^Breast^R"))
    assert len({field(each, "OBR", 2) for each in engine()}) == 2


def test_an_order_that_came_before_reading_blind_is_still_read_blind(archive, arrive):
    arrive(order())
    archive.set_setting(records.BLIND_SINCE, "2999-01-01T00:00+00:00")
    stored = archive.load(archive.search()[0])
    assert archive.record_blind_read(stored.case.id, Category.BENIGN, stored.assessment()).counts
