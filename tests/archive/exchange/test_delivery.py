"""A result reaches the engine once, whenever its sender dies and whoever else is sending."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tools.testing.random_cases import random_case
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.erasure import erase_patient, is_recorded
from xcyt.archive.errors import NotAllowedError
from xcyt.archive.exchange.folders import Folders, ResultsFolder, save_folders
from xcyt.archive.store import Archive
from xcyt.case import Category
from xcyt.errors import InputError, XcytError
from xcyt.workflows.exchange.delivery import IN_DOUBT, deliver, lost_category, settle, waiting
from xcyt.workflows.exchange.watch import Watch

# For each line that it is given, it forks a sender that is killed at that point, if it gets there.
# The points are just before and just after each commit, and each call that changes the disk.
SENDERS = """
import os, signal, sys
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.store import Archive
from xcyt.case import Category
from xcyt.workflows.exchange.delivery import deliver

def mortal(call, counts):
    def passing():
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    def wrapped(*arguments, **options):
        counts(*arguments) and passing()
        result = call(*arguments, **options)
        counts(*arguments) and passing()
        return result
    return wrapped

def sign_and_send(case_id):
    with Archive() as archive:
        stored = archive.load(case_id)
        archive.sign(stored.case, category=Category.BENIGN, signer="Tester", model=stored.model)
        deliver(archive, lambda report: b"%PDF")

sign_and_send(sys.argv[1])  # So that each sender starts warm.
print(flush=True)
for line in sys.stdin:
    case_id, left = line.split()[0], int(line.split()[1])
    if not (child := os.fork()):
        Transaction.run = mortal(Transaction.run, lambda _, sql, *rows: sql in {"COMMIT"})
        for name in ("mkdir", "fsync", "rename", "rmdir"):
            setattr(os, name, mortal(getattr(os, name), lambda path, *_: "home" not in str(path)))
        sign_and_send(case_id)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def take(folder):
    """The names of the files that an engine would take now, each of which must be whole."""
    files = sorted(folder.glob("*.hl7"))
    for file in files:
        assert file.read_bytes().split(b"\r")[-2].startswith(b"SPM|")
        file.unlink()
    return [file.name for file in files]


@pytest.mark.skipif(os.name != "posix", reason="the senders are forked")
def test_a_sender_killed_at_any_step_neither_loses_nor_repeats_a_result(
    archive, draft, results, draw
):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", SENDERS, draft().id], **pipes) as senders:
        senders.stdout.readline()
        assert len(take(results)) == 1
        seen = set()
        for point in range(100):
            case = draft(nuclei=3)
            print(case.id, point, file=senders.stdin)
            code = int(senders.stdout.readline())
            assert code in (0, -9)
            before = take(results)
            queued = waiting(archive)
            assert not deliver(archive, draw).held
            signed = archive.load(case.id).status == "signed"
            assert len(before + take(results)) == signed, f"killed at point {point}"
            assert (waiting(archive), list(results.iterdir())) == ([], [])
            seen.add((signed, bool(queued), bool(queued and queued[0].attempt), bool(before)))
            if not code:
                break
    # Unsigned; queued; staged; handed over but not yet noted; and sent.
    assert (len(seen), code) == (5, 0)


def test_three_workstations_send_each_result_once_and_in_order(login, random, tmp_path, draw):
    archives = [login(name) for name in ("pathologist", "administrator", "trainee")]
    signer = archives[0]
    save_folders(signer.home, signer.database, Folders(results=tmp_path), sending=True)
    for number in range(6):
        signer.add(case := random_case(random, patient_id=f"H{number}"))
        signer.sign(case, category=Category.BENIGN, model=signer.models.current())
        signer.add_addendum(case.id, "Later")
    queued = waiting(signer)
    for each in archives:
        save_folders(each.home, each.database, Folders(results=tmp_path), sending=None)
    taken = []
    with ThreadPoolExecutor() as threads:
        running = [threads.submit(deliver, each, draw) for each in archives]
        while not all(each.done() for each in running):
            taken += take(tmp_path)
    assert [each.result().held for each in running] == [{}] * 3
    deliver(archives[2], draw)
    order = [name[-24:-4] for name in taken + take(tmp_path)]
    assert sorted(order) == sorted(each.control_id for each in queued)
    for first, second in zip(queued[::2], queued[1::2], strict=True):
        assert order.index(first.control_id) < order.index(second.control_id)


def test_a_trainee_cannot_queue_change_or_drop_a_result(login, server, random, tmp_path):
    signer, trainee = login("pathologist"), login("trainee")
    with pytest.raises(NotAllowedError):
        save_folders(trainee.home, trainee.database, Folders(results=tmp_path), sending=True)
    save_folders(signer.home, signer.database, Folders(), sending=True)
    signer.add(case := random_case(random, patient_id="H1"))
    signer.sign(case, category=Category.BENIGN, model=signer.models.current())
    for statement in (
        f"INSERT INTO results (case_id, number, version, addenda) VALUES ('{case.id}', 9, 1, 0)",
        "UPDATE results SET kind = 'void'",
        "UPDATE results SET sent = '2024-01-01'",
        "DELETE FROM results",
        "UPDATE settings SET value = 'no' WHERE key = 'archive.sends_results'",
        "DELETE FROM settings WHERE key = 'archive.sends_results'",
    ):
        with server.connect("trainee") as db, pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(statement)


@pytest.fixture
def staged(archive, draft, sign, results, draw, monkeypatch):
    """A result that is finished in its hidden folder, and not yet handed over."""
    sign(draft(patient_id="H100", patient_name="Testpatient"))
    with monkeypatch.context() as patch:
        patch.setattr(ResultsFolder, "hand_over", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            deliver(archive, draw)
    return waiting(archive)[0]


@pytest.mark.parametrize("received", [False, True])
def test_a_result_begun_in_another_folder_waits_for_a_person(
    archive, staged, results, draw, received
):
    results.rename(results.with_name("unplugged"))
    with pytest.raises(XcytError, match="results folder is not there"):
        deliver(archive, draw)
    results.mkdir()
    archive.add_addendum(staged.case_id, "Must not overtake it")
    assert (deliver(archive, draw).held, take(results)) == ({staged: IN_DOUBT}, [])
    settle(archive, staged, received=received)
    assert not deliver(archive, draw).held
    assert [staged.control_id in name for name in take(results)] == [True, False][received:]


def test_erasure_reaches_what_is_queued_staged_or_not_yet_taken(
    archive, staged, draft, sign, results, draw, traces, monkeypatch
):
    sign(draft(patient_id="H100", patient_name="Testpatient"))
    sign(draft(patient_id="H200"))
    hand_over = ResultsFolder.hand_over
    with monkeypatch.context() as patch:
        patch.setattr(ResultsFolder, "hand_over", lambda to, it: it != staged and hand_over(to, it))
        deliver(archive, draw)
    sign(draft(patient_id="H100", patient_name="Testpatient"))
    assert (len(list(results.iterdir())), len(waiting(archive))) == (3, 2)
    erase_patient(archive, "H100")
    (left,) = results.iterdir()
    assert b"H200" in left.read_bytes()
    assert (waiting(archive), traces("Testpatient", "H100")) == ([], [])


def test_erasure_lets_a_withdrawal_reach_the_hospital(archive, draft, sign, results, draw):
    sign(case := draft(patient_id="H100"))
    deliver(archive, draw)
    take(results)
    archive.void(case.id, "The wrong patient")
    with pytest.raises(InputError, match="not yet been sent the withdrawal"):
        erase_patient(archive, "H100")
    deliver(archive, draw)
    erase_patient(archive, "H100")
    (withdrawal,) = results.iterdir()
    assert (b"|CA" in withdrawal.read_bytes(), archive.search("H100")) == (True, [])


def test_a_restored_backup_repeats_no_result(archive, draft, sign, results, draw, tmp_path):
    sign(draft())
    back_up(archive, tmp_path / "backup")
    deliver(archive, draw)
    assert len(take(results)) == 1
    restore(tmp_path / "backup")
    assert (deliver(archive, draw).held, take(results)) == ({}, [])
    restore(tmp_path / "backup", tmp_path / "new computer")
    with Archive(tmp_path / "new computer") as other:
        save_folders(other.home, other.database, Folders(results=results), sending=True)
        assert (list(deliver(other, draw).held.values()), take(results)) == ([IN_DOUBT], [])


def statuses(engine):
    return [str(message.segment("OBR")[25]) for message in engine()]


def test_a_report_that_a_restore_lost_is_corrected_when_it_is_signed_again(
    archive, ordered, sign, engine, tmp_path
):
    case, unsent = ordered(), ordered("C24-2")
    back_up(archive, tmp_path / "backup")
    sign(case, Category.MALIGNANT)
    assert statuses(engine) == ["F"]
    sign(unsent)
    for _ in range(2):
        restore(tmp_path / "backup")
    case, unsent = (archive.load(each.id).case for each in (case, unsent))
    assert [lost_category(archive, each) for each in (case, unsent)] == [Category.MALIGNANT, None]
    sign(case)
    assert (statuses(engine), lost_category(archive, case)) == (["C"], None)
    sign(unsent)
    assert statuses(engine) == ["F"]


def test_a_lost_report_is_known_though_the_backup_lacks_its_case(
    archive, ordered, sign, engine, tmp_path
):
    back_up(archive, tmp_path / "backup")
    sign(ordered())
    archive.void(sign(ordered("C24-2")).case.id, "Wrong smear")
    engine()
    restore(tmp_path / "backup")
    sign(ordered())
    assert statuses(engine) == ["C"]
    sign(ordered("C24-2"))
    assert statuses(engine) == ["F"]


def test_undoing_a_restore_finds_the_lost_report(archive, ordered, sign, engine, tmp_path):
    back_up(archive, tmp_path / "backup")
    case = sign(ordered()).case
    engine()
    restore(restore(tmp_path / "backup").kept)
    assert lost_category(archive, case) is None


def test_erasure_reaches_a_lost_report(archive, ordered, sign, engine, traces, tmp_path):
    back_up(archive, tmp_path / "backup")
    sign(ordered())
    engine()
    restore(tmp_path / "backup").kept.unlink()
    assert is_recorded(archive, "H100")
    erase_patient(archive, "H100")
    assert traces("h100", "c24-1") == []


def test_any_pathologist_corrects_a_lost_report(archive, ordered, sign, engine, login, tmp_path):
    case = ordered()
    back_up(archive, tmp_path / "backup")
    sign(case)
    engine()
    restore(tmp_path / "backup")
    signer = login("pathologist") if archive.shared else archive
    stored = signer.load(case.id)
    name = signer.people.me().name or "Tester"
    signer.sign(stored.case, category=Category.BENIGN, model=stored.model, signer=name)
    assert statuses(engine) == ["C"]


@pytest.mark.sqlite_only
def test_one_result_that_fails_holds_back_no_other_patients(archive, draft, sign, results):
    def draw(report):
        if report.case.details.patient_id == "H1":
            raise XcytError("the page cannot be drawn")
        return b"%PDF"

    sign(draft(patient_id="H1")), sign(draft(patient_id="H2"))
    found = Watch(archive, draw).round()
    assert (len(take(results)), list(found.held.values())) == (1, ["the page cannot be drawn"])


@pytest.mark.sqlite_only
def test_another_archive_in_the_same_folder_leaves_a_staged_result_alone(
    archive, staged, results, draw, tmp_path
):
    with Archive(tmp_path / "other") as other:
        save_folders(other.home, other.database, Folders(results=results), sending=True)
        deliver(other, draw)
    assert deliver(archive, draw).sent == [staged]
