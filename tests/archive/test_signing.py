from dataclasses import replace
from datetime import date, timedelta

import pytest

from tools.testing.random_cases import digest
from xcyt.archive import history
from xcyt.archive.errors import LockedError
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.location import system_account
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Status
from xcyt.assessment import assess
from xcyt.assessment.model import shipped_model
from xcyt.case import Category
from xcyt.diagnosis.profile import Profile, Reference
from xcyt.errors import InputError


def without_a_nucleus(case):
    return case.with_nuclei(case.fields[0].id, case.fields[0].nuclei[1:])


def test_signing_freezes_numbers_model_and_letterhead(archive, draft, sign):
    archive.set_letterhead(then := Letterhead(laboratory="Then", logo=bytes(range(256))))
    signed = sign(draft())
    assert signed.signature.assessment == assess(signed.case)
    archive.set_letterhead(Letterhead(laboratory="Now"))
    archive.models.adopt(refitted := shipped_model().named("refitted"))

    stored = archive.load(signed.case.id)
    assert stored.signed_as_is == signed.signature
    assert (stored.signature.letterhead, stored.model) == (then, shipped_model())
    assert stored.case.reviewed
    assert archive.load(draft().id).model == refitted


def test_an_amendment_needs_a_reason_and_keeps_the_first_report(archive, draft, sign):
    first = sign(draft())
    case = first.case
    with pytest.raises(LockedError, match="amend it"):
        archive.save(case, without_a_nucleus(case))
    with pytest.raises(InputError, match="reason"):
        archive.amend(case.id, "  ")
    archive.amend(case.id, "Debris")
    archive.save(case, amended := without_a_nucleus(case))
    assert archive.load(case.id).signed_as_is is None
    second = sign(amended, Category.ATYPICAL).signature

    assert (second.version, second.reason, second.assessment.nuclei) == (2, "Debris", 11)
    reloaded, signature = archive.signed_version(case.id, 1)
    assert (digest(reloaded), signature) == (digest(case), first.signature)
    assert [(event.what, event.note) for event in archive.history(case.id)] == [
        ("Created", ""),
        ("Signed version 1", "benign, by Tester"),
        ("Amendment begun", "Debris"),
        ("Edited", "outlines"),
        ("Signed version 2", "atypical, by Tester"),
    ]
    with pytest.raises(InputError, match="no signed version 3"):
        archive.signed_version(case.id, 3)


def test_another_account_or_a_pause_starts_a_new_line_of_history(archive, draft):
    case = draft()
    for account, hours in (("ann", 0), ("ann", 0), ("ann", 0.1), ("bo", 0.1), ("bo", 1)):
        with archive.database.writing() as db:
            db.account, db.now = account, db.now + timedelta(hours=hours)
            history.record_edit(db, case, without_a_nucleus(case))
    assert [event.account for event in archive.history(case.id)[1:]] == ["ann", "bo", "bo"]


@pytest.mark.sqlite_only
def test_a_signature_needs_a_name_and_is_the_real_accounts(archive, draft, sign, monkeypatch):
    with pytest.raises(InputError, match="name"):
        archive.sign(draft(), category=Category.BENIGN, signer=" ", model=shipped_model())
    for variable in ("USER", "USERNAME", "LOGNAME"):
        monkeypatch.setenv(variable, "someone else")
    assert sign(draft()).signature.account == system_account() != "someone else"


def test_nobody_signs_under_a_name_that_is_not_their_accounts(archive, draft, sign):
    first, case = sign(draft()), draft()
    with pytest.raises(InputError, match="signs as Tester"):
        archive.sign(case, category=Category.BENIGN, signer="Another", model=shipped_model())
    archive.people.put(replace(archive.people.me(), name="Renamed"))
    second = archive.sign(case, category=Category.BENIGN, model=shipped_model())
    signers = [archive.load(each.case.id).signature.signer for each in (first, second)]
    assert signers == ["Tester", "Renamed"]


def test_a_signed_case_is_voided_and_a_draft_is_binned(archive, draft, sign):
    signed, unsigned = sign(draft()).case, draft()
    with pytest.raises(LockedError, match="void"):
        archive.bin(signed.id)
    with pytest.raises(LockedError, match="draft"):
        archive.void(unsigned.id, "No")
    archive.void(signed.id, "Wrong patient")
    archive.bin(unsigned.id)
    assert archive.search() == [signed.id]
    assert archive.load(signed.id).reason == "Wrong patient"
    with pytest.raises(LockedError, match="voided"):
        archive.amend(signed.id, "Too late")
    archive.recover(unsigned.id)
    stored = archive.load(unsigned.id)
    assert (digest(stored.case), stored.status) == (digest(unsigned), Status.DRAFT)


def test_confirmed_cases_are_those_in_force_with_a_diagnosis(archive, draft, sign):
    kept, voided, binned, open_ = sign(draft()).case, sign(draft()).case, draft(), draft()
    for case in (kept, voided, binned):
        archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN))
    archive.set_follow_up(open_.id, FollowUp(note="Biopsy awaited"))
    archive.void(voided.id, "Mislabelled")
    archive.bin(binned.id)
    assert [stored.case.id for stored in archive.confirmed_cases()] == [kept.id]


def test_a_reference_that_proves_malignant_or_is_voided_leaves_its_profile(archive, draft, sign):
    cases = [sign(draft()).case for _ in range(3)]
    references = tuple(
        Reference(
            case_id=case.id,
            fingerprints=(),
            nuclei=12,
            statistics=(1.0,) * 30,
            malignant=False,
            patient="1",
        )
        for case in cases
    )
    archive.profiles.put(Profile(name="Bench", references=references))
    for case in cases:
        archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN))
    archive.set_follow_up(cases[0].id, FollowUp(diagnosis=Confirmed.MALIGNANT))
    archive.void(cases[1].id, "Mislabelled")
    assert archive.profiles.get("Bench").case_ids == (cases[2].id,)


CANCER = FollowUp(diagnosis=Confirmed.MALIGNANT)


def test_months_run_from_the_aspirate_to_recurrence_or_last_news():
    taken, well = date(2020, 1, 1), replace(CANCER, disease_free_on=date(2022, 1, 1))
    assert well.outcome(taken) == (pytest.approx(24, abs=0.05), False)
    assert replace(well, recurred_on=date(2024, 1, 1)).outcome(taken) == (48, True)
    assert well.outcome(None) is None


@pytest.mark.parametrize(
    ("follow_up", "cause"),
    [
        (FollowUp(recurred_on=date(2025, 1, 1)), "needs a confirmed"),
        (replace(CANCER, recurred_on=date(2023, 1, 1)), "before the aspirate"),
        (replace(CANCER, disease_free_on=date(2999, 1, 1)), "future"),
        (replace(CANCER, recurred_on=date(2024, 6, 1), disease_free_on=date(2025, 1, 1)), "before"),
    ],
)
def test_impossible_follow_up_is_refused(archive, draft, follow_up, cause):
    with pytest.raises(InputError, match=cause):
        archive.set_follow_up(draft().id, follow_up)
