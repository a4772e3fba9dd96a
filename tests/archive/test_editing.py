import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from datetime import date

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tools.evidence.crash_safety import survive
from tools.testing.random_cases import (
    NAMES,
    digest,
    named_features,
    random_case,
    random_edit,
    random_nucleus,
)
from xcyt.archive.backups.backup import back_up
from xcyt.archive.backups.verify import verify
from xcyt.archive.erasure import empty_bin, erase_patient
from xcyt.archive.errors import LockedError
from xcyt.archive.store import Archive, Status
from xcyt.archive.worklist import SortOrder
from xcyt.assessment.model import shipped_model
from xcyt.case import Case, Category, Details, OutlinedField
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import Field, SlideRegion
from xcyt.nuclei.nucleus import Exclusion


class Editing(RuleBasedStateMachine):
    """The archive against a model that is only a case, two stacks and a list."""

    def __init__(self):
        super().__init__()
        self.archive = Archive()
        erase_patient(self.archive, "P1")
        self.case = random_case(np.random.default_rng(0), patient_id="P1")
        self.archive.save(None, self.case)
        self.status, self.signed, self.undone, self.done = Status.DRAFT, [], [], []

    def teardown(self):
        self.archive.close()

    def move_to(self, case):
        before, self.case = self.case, case
        self.archive.save(before, case)
        return before

    @rule(seed=st.integers(0, 999))
    def edit(self, seed):
        edited = random_edit(self.case, np.random.default_rng([seed, len(self.done)]))
        if self.status.editable:
            self.done.append(self.move_to(edited))
            self.undone.clear()
        else:
            with pytest.raises(LockedError):
                self.archive.save(self.case, edited)

    @precondition(lambda self: self.done and self.status.editable)
    @rule()
    def undo(self):
        self.undone.append(self.move_to(self.done.pop()))

    @precondition(lambda self: self.undone and self.status.editable)
    @rule()
    def redo(self):
        self.done.append(self.move_to(self.undone.pop()))

    @rule()
    def reopen(self):
        self.archive.close()
        self.archive = Archive()
        self.case = self.archive.load(self.case.id).case

    @rule()
    def sweep(self):
        empty_bin(self.archive, [])

    @rule()
    def sign_or_amend(self):
        if self.status.editable:
            expected = replace(self.case, category=Category.ATYPICAL, reviewed=True)
            self.signed.append(digest(expected))
            self.case = self.archive.sign(
                self.case, category=Category.ATYPICAL, signer="Tester", model=shipped_model()
            ).case
            self.status = Status.SIGNED
        else:
            self.archive.amend(self.case.id, "Again")
            self.status = Status.AMENDING

    @precondition(lambda self: self.status is Status.AMENDING)
    @rule()
    def discard(self):
        self.archive.discard_amendment(self.case.id)
        self.case, self.status = self.archive.load(self.case.id).case, Status.SIGNED
        assert digest(self.case) == self.signed[-1]

    @invariant()
    def agrees(self):
        stored = self.archive.load(self.case.id)
        assert (digest(stored.case), stored.status) == (digest(self.case), self.status)
        assert (
            self.archive.entries([self.case.id])[0].patient_name == self.case.details.patient_name
        )

    @precondition(lambda self: self.signed)
    @rule()
    def reprint(self):
        for version, expected in enumerate(self.signed, start=1):
            assert digest(self.archive.signed_version(self.case.id, version)[0]) == expected


def test_any_run_of_edits_signatures_and_restarts(database):
    run_state_machine_as_test(Editing, settings=settings(max_examples=10, stateful_step_count=30))


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_killed_process_loses_no_edit_that_was_shown(home):
    assert survive(home, kills=8, seed=1)["edits shown"] >= 8


def test_every_attribute_comes_back_exactly(archive, random):
    case = random_case(random)
    (outlined,) = case.fields
    twin = outlined.nuclei[0]
    nuclei = (
        twin,
        twin,
        replace(twin, confidence=0.0, id="with spaces é"),
        *(
            replace(twin, excluded=reason, features=named_features(np.full(10, np.nan)))
            for reason in Exclusion
        ),
    )
    region = SlideRegion(slide="a.svs", x=1, y=2, width=3, height=4)
    field = replace(
        outlined.field, um_per_px=0.1 + 0.2, scale_source="typed", synthetic=True, region=region
    )
    case = case.with_outlined(
        replace(outlined, field=field, nuclei=nuclei, deleted=(twin.outline,))
    )
    archive.save(None, case)
    assert digest(archive.load(case.id).case) == digest(case)


def test_no_attribute_has_been_added_that_the_archive_would_drop():
    """If this fails, store the new one in `case_as_json`."""
    counts = [len(fields(kind)) for kind in (Case, OutlinedField, Field)]
    assert counts == [9, 6, 8]


def test_an_edit_writes_only_the_nuclei_that_changed(archive, draft, random):
    case = draft(nuclei=500)
    (outlined,) = case.fields
    archive.save(
        case, case.with_nuclei(outlined.id, (random_nucleus(random), *outlined.nuclei[2:]))
    )
    with archive.database.reading() as db:
        assert db.column("SELECT number FROM nuclei ORDER BY number") == list(range(3, 502))


def test_a_file_name_that_is_no_text_does_not_stop_a_save(archive, random):
    (outlined,) = random_case(random).fields
    case = Case(fields=(replace(outlined, field=replace(outlined.field, name="caf\udce9.png")),))
    archive.save(None, case)
    assert archive.load(case.id).case.fields[0].field.name == "caf?.png"


def test_a_case_keeps_the_version_of_the_profile_that_it_used(archive):
    first = Profile(name="Bench", um_per_px=0.25)
    archive.profiles.put(first)
    archive.save(None, case := Case(profile=first))
    archive.profiles.put(second := replace(first, version=2, um_per_px=0.5))
    assert archive.profiles.all() == [second]
    archive.profiles.remove("Bench")
    assert archive.profiles.get("Bench") is None
    assert archive.load(case.id).case.profile == first


def test_edits_go_on_during_a_backup_in_another_thread(archive, draft, random, tmp_path):
    case = draft()

    def edit(*_):
        with ThreadPoolExecutor() as threads:
            loaded = archive.load(case.id).case
            threads.submit(archive.save, loaded, replace(loaded, reviewed=True)).result()

    back_up(archive, tmp_path / "backup", progress=edit)
    assert archive.load(case.id).case.reviewed


@pytest.mark.skipif(sys.platform == "win32", reason="its data folder is private already")
@pytest.mark.sqlite_only
def test_only_the_owner_can_read_the_archive(draft, home):
    draft()
    paths = [home, *home.rglob("*")]
    assert len(paths) >= 7
    assert not [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]


@pytest.mark.parametrize("name", NAMES[:-1])
def test_a_name_is_found_as_typed_and_is_never_a_pattern(archive, draft, name):
    draft(patient_name="Someone else")
    case = draft(patient_name=name)
    assert archive.search(name) == [case.id]
    assert archive.entries([case.id])[0].patient_name == name


def test_search_ignores_case_accents_and_the_order_of_words(archive, draft):
    case = draft(patient_name="Zoë Müller", patient_id="AB-12", accession="C24-7")
    draft(patient_name="Zoe Miller")
    for text in ("muller ZOE", "Müller, Zoë", "ab-1", "c24-7 2024-03"):
        assert archive.search(text) == [case.id]


def test_orders_put_blanks_last(archive):
    details = [Details(), Details(patient_name="Éva", accession="100")]
    details.append(Details(patient_name="fay", accession="99"))
    blank, eva, fay = cases = [Case(details=each) for each in details]
    for case in cases:
        archive.save(None, case)
    assert archive.search() == [fay.id, eva.id, blank.id]
    assert archive.search(order=SortOrder.NAME) == [eva.id, fay.id, blank.id]
    assert archive.search(order=SortOrder.ACCESSION) == [fay.id, eva.id, blank.id]


def test_text_that_a_database_cannot_hold_is_kept_in_the_case(archive, draft, sign):
    case = sign(draft(patient_name="Ann\0Lee")).case
    archive.amend(case.id, "A\0reason")
    assert archive.details(case.id).patient_name == "Ann\0Lee"
    assert archive.search("ann\0lee") == [case.id]
    assert sign(case).signature.reason == "A reason"
    assert not verify(archive).faults


def test_a_search_can_be_cut_short_and_orders_missing_dates_last(archive, draft):
    old, blank, new = (draft(taken_on=day) for day in (date(2020, 1, 1), None, date(2021, 1, 1)))
    assert archive.search(order=SortOrder.TAKEN) == [new.id, old.id, blank.id]
    assert archive.search(limit=2) == [new.id, blank.id]


def test_an_edit_of_outlines_leaves_the_worklists_line_equal(archive, draft):
    """Or the window would search again after every outline."""
    case = draft()
    (before,) = archive.entries([case.id])
    archive.save(case, case.with_nuclei(case.fields[0].id, ()))
    (after,) = archive.entries([case.id])
    assert (after == before, after.revision == before.revision) == (True, False)
