"""One draft for each order, and never under the wrong patient."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tests.archive.edits import retyped
from tools.testing.orders import order
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.backups.verify import verify
from xcyt.archive.erasure import erase_patient, is_recorded
from xcyt.archive.exchange import set_aside
from xcyt.archive.store import Archive, Status
from xcyt.case import CaseSlide
from xcyt.workflows.exchange import inbox
from xcyt.workflows.exchange.inbox import Inbox, try_again

LATER, LATEST = "20240304110000", "20240304120000"


def only(archive):
    (case_id,) = archive.search(statuses=list(Status))
    return archive.load(case_id)


def retype(archive, **details):
    retyped(archive, only(archive).case, **details)


def test_an_order_makes_one_draft_however_it_is_repeated(archive, arrive):
    first = order()
    assert arrive(first, first, order(), order(sent=LATER)) == ["new draft", *["already here"] * 3]
    assert only(archive).status is Status.DRAFT
    archive.bin(only(archive).case.id)
    assert arrive(order(sent=LATEST)) == ["already here"]
    assert only(archive).status is Status.BINNED
    assert not verify(archive).faults


def test_a_change_is_applied_and_no_replay_undoes_it(archive, arrive):
    first, second = order(), order(control="XO", history="Growing", sent=LATER)
    third = order(control="XO", history="Growing fast", source="^^^Breast^R", sent=LATEST)
    assert arrive(first, second, third) == ["new draft", "changed", "changed"]
    arrive(first, second, order(sent="20240305090000"), order(control="XO", history="Late"))
    details = only(archive).case.details
    assert (details.history, details.side) == ("Growing fast", "Right")
    assert archive.history(only(archive).case.id)[-1].note == "changed: history, side"


def test_a_change_leaves_what_it_does_not_mention_and_deletes_what_is_null(archive, arrive):
    arrive(order(), order(control="XO", history='""', source="", born="", sent=LATER))
    details = only(archive).case.details
    assert (details.history, details.side, details.birth_date.year) == ("", "Left", 1970)


def test_the_accession_may_come_later_than_the_order(archive, arrive):
    arrive(order("", placer="P9"))
    assert only(archive).case.details.accession == "P9"
    arrive(order("C24-7", placer="P9", control="SC"), order("", placer="P9", control="XO"))
    assert only(archive).case.details.accession == "C24-7"


def test_a_change_never_overwrites_a_persons_entry(archive, arrive):
    arrive(order())
    retype(archive, history="As the surgeon told me", stain="Papanicolaou")
    assert arrive(order(control="XO", source="^^^Breast^R", sent=LATER)) == ["changed"]
    (cause,) = arrive(order(control="XO", source="^^^Breast^R", history="Other", sent=LATEST))
    assert "history someone has entered differently" in cause
    assert only(archive).case.details.history == "As the surgeon told me"


def test_a_signed_case_is_neither_changed_nor_cancelled(archive, arrive, ordered, sign):
    sign(ordered())
    assert arrive(order(control="SC", sent=LATER)) == ["already here"]
    causes = arrive(order(control="XO", history="Other", sent=LATER), order(control="CA"))
    assert [cause.endswith("which is signed") for cause in causes] == [True, True]
    assert only(archive).status is Status.SIGNED


def test_a_cancellation_bins_an_untouched_draft_until_it_is_ordered_again(archive, arrive):
    first, bare = order(), "MSH|^~\\&|||||20240304110000||ORM^O01|9|P|2.3\rORC|CA|P-C24-1\r"
    assert arrive(bare, first, bare) == ["nothing to cancel", "new draft", "cancelled"]
    arrive(first, order())
    assert only(archive).status is Status.BINNED
    assert arrive(order(sent=LATEST), bare) == ["reinstated", "already here"]
    assert only(archive).status is Status.DRAFT


def test_a_cancellation_that_overtakes_its_order_still_holds(archive, arrive):
    arrive(order(control="CA", sent=LATER), order())
    assert only(archive).status is Status.BINNED


def test_a_cancellation_leaves_work_alone_and_says_so(archive, arrive, ordered):
    ordered()
    assert "work has begun" in arrive(order(control="CA", sent=LATER))[0]
    assert only(archive).status is Status.DRAFT


def test_a_cancellation_leaves_a_slide_that_has_no_field_yet(archive, arrive):
    arrive(order())
    case = only(archive).case
    archive.save(case, replace(case, slides=(CaseSlide(key="key", name="a.svs"),)))
    assert "work has begun" in arrive(order(control="CA", sent=LATER))[0]


def test_two_orders_share_a_specimen_but_two_sides_do_not(archive, arrive):
    assert arrive(order(), order(placer="P2")) == ["new draft", "joined its case"]
    arrive(order(control="CA", placer="P2", sent=LATER))
    assert only(archive).status is Status.DRAFT
    assert arrive(order(placer="P3", source="^^^Breast^R")) == ["new draft"]


@pytest.mark.parametrize(
    "other",
    [
        {"patient": "H200"},
        {"patient": "H200", "placer": "P2"},
        {"patient": "H200", "control": "XO"},
        {"patient": "H200", "control": "CA"},
        {"name": "Otherpatient^Eve", "born": "19550101", "control": "XO"},
        {"accession": "C24-2", "born": "19550101"},
        {"accession": "C24-2", "name": "Otherpatient^Eve", "born": ""},
    ],
    ids=str,
)
def test_another_patients_order_never_touches_the_case(archive, arrive, other):
    arrive(order())
    before = only(archive)
    (cause,) = arrive(order(**other, history="Hers", sent=LATER))
    assert "another" in cause
    assert not any(word in cause for word in ("Testpatient", "Otherpatient", "H100", "H200"))
    assert (only(archive).case.details, only(archive).status) == (before.case.details, Status.DRAFT)
    assert len(set_aside.listed(archive.database)) == 1


def test_a_new_name_or_a_corrected_birth_date_is_the_same_patient(archive, arrive):
    arrive(order())
    assert arrive(order(control="XO", born="19700302", sent=LATER)) == ["changed"]
    assert arrive(order("C24-2", name="Married^Ada", born="19700302")) == ["new draft"]


def test_an_order_joins_the_case_that_was_typed_before_it(archive, arrive, draft):
    draft(patient_id="", accession="c24-1", history="Typed")
    assert arrive(order()) == ["joined its case"]
    details = only(archive).case.details
    assert (details.patient_id, details.history, details.side) == ("H100", "Typed", "Left")


def test_a_message_is_taken_once_its_obstacle_has_gone(archive, arrive, draft):
    draft(patient_id="H100", accession="C24-1", side="Right")
    message = order()
    assert "another side" in arrive(message, message)[0]
    (aside,) = set_aside.listed(archive.database)
    retype(archive, side="Left")
    assert [each.outcome for each in try_again(archive, aside).taken] == ["joined its case"]
    assert not set_aside.listed(archive.database)


def test_a_bad_message_stops_no_other(archive, arrive):
    outcomes = arrive(order("A1"), order("A2", patient=""), order("A3"))
    assert outcomes == [
        "new draft",
        "new draft",
        "Order A2: it names no patient: PID-3 holds no identifier",
    ]


def test_a_bad_order_stops_no_other_in_its_message(archive, arrive):
    taken, cause = arrive(order() + "ORC|NW\rOBR|2\r")
    assert (taken, cause[:22]) == ("new draft", "It has no order number")


def test_orders_and_what_is_set_aside_survive_a_backup(archive, arrive, tmp_path):
    first = order()
    arrive(first, order("A2", born="x"))
    back_up(archive, tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "elsewhere")
    with Archive(tmp_path / "elsewhere") as other:
        assert set_aside.listed(other.database) == set_aside.listed(archive.database) != []
        assert inbox.receive(other, [first.encode()], "").taken[0].outcome == "already here"


def test_erasure_reaches_orders_and_what_is_set_aside(archive, arrive, traces):
    arrive(order(), order("A2", born="x"), order("A3", patient=""))
    changing = order(control="XO", history="Testpatient called", sent=LATER).split("\r")
    retype(archive, history="Typed")
    assert "entered differently" in arrive("\r".join([changing[0], *changing[3:]]))[0]
    arrive(order("A4", name="Otherpatient", patient="H1000", born="x"))
    undecodable = order("A5", name="Testpatient^Adä", character_set="UNICODE UTF-8")
    inbox.receive(archive, [undecodable.encode("latin-1")], "Testpatient.hl7")
    arrive(order("A6", patient="H600", name="Misfiled^Eve", history="", placer=""))
    (misfiled,) = (archive.load(each).case for each in archive.search("A6"))
    retyped(archive, misfiled, patient_id="H7", patient_name="")
    assert traces("Testpatient", "Misfiled") == ["Testpatient", "Misfiled"]
    for patient in ("H100", "H600"):
        assert is_recorded(archive, patient)
        erase_patient(archive, patient)
    assert traces("Testpatient", "H100^", "Misfiled", "H600", "Otherpatient") == ["Otherpatient"]
    assert is_recorded(archive, "H1000")


def test_erasure_reaches_an_orders_draft_whose_id_was_deleted(archive, arrive, traces):
    arrive(order())
    retype(archive, patient_id="")
    erase_patient(archive, "H100")
    assert traces("Testpatient", "1970-02-03", "Lump for two months") == []


class TestFolder:
    @pytest.fixture
    def folder(self, tmp_path):
        (folder := tmp_path / "orders").mkdir()
        return folder

    @pytest.fixture
    def look(self, archive, folder):
        """Looks at the folder after so many more seconds."""
        now = [0]
        watched = Inbox(folder, clock=lambda: now[0])

        def after(seconds):
            now[0] += seconds
            return watched.collect(archive)

        return after

    @pytest.mark.sqlite_only
    def test_a_file_is_taken_only_once_it_is_finished(self, archive, folder, look):
        whole, file = order("C24-123").encode(), folder / "a.hl7"
        file.write_bytes(whole[: whole.index(b"C24-123|") + 5])
        (folder / "b.hl7.tmp").write_bytes(whole)
        assert not any(look(seconds).taken for seconds in (0, 3, 4))
        file.write_bytes(whole)
        assert not look(40).taken
        assert [each.accession for each in look(3).taken] == ["C24-123"]
        assert [each.name for each in folder.iterdir()] == ["b.hl7.tmp"]

    @pytest.mark.sqlite_only
    def test_files_are_taken_as_they_were_written_and_strangers_are_left(
        self, archive, folder, look
    ):
        files = {"z": order().rstrip(), "a.txt": order(control="CA"), "letter.txt": "Dear"}
        for age, (name, text) in enumerate((files | {"junk.hl7": "junk"}).items()):
            (folder / name).write_bytes(text.encode())
            os.utime(folder / name, (age, age))
        look(0)
        received = look(3)
        assert [each.outcome for each in received.taken] == ["new draft", "cancelled"]
        assert [(each.source, each.cause[:13]) for each in received.set_aside] == [
            ("junk.hl7", "It is not HL7")
        ]
        assert [each.name for each in folder.iterdir()] == ["letter.txt"]
        assert "letter.txt: it is not HL7" in look(3).left[0]

    @pytest.mark.sqlite_only
    @pytest.mark.parametrize("step", [(inbox, "take"), (Path, "unlink")])
    def test_an_interrupted_file_is_finished_next_time(
        self, archive, folder, look, monkeypatch, step
    ):
        (folder / "a.hl7").write_bytes((order("A1") + order("A2")).encode())
        look(0)
        with monkeypatch.context() as patch:
            patch.setattr(*step, lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                look(3)
        Inbox(folder).collect(archive)
        assert (len(archive.search()), list(folder.iterdir())) == (2, [])

    def test_two_workstations_watching_one_folder_make_each_draft_once(self, login, folder):
        for number in range(12):
            for copy in range(2):
                message = order(f"A{number}", patient=f"H{number}")
                (folder / f"{number}-{copy}.hl7").write_bytes(message.encode())

        def watch(name):
            archive, watched = login(name), Inbox(folder, clock=iter(range(0, 99, 3)).__next__)
            return [each for _ in range(2) for each in watched.collect(archive).taken]

        with ThreadPoolExecutor() as threads:
            taken = [e for found in threads.map(watch, ["trainee", "pathologist"]) for e in found]
        assert sum(each.outcome == "new draft" for each in taken) == 12
        assert (len(login("trainee").search()), list(folder.iterdir())) == (12, [])
