import multiprocessing
import os
import shutil
import sys
from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import select, update

from tools.build.archive_fixture import FIXTURES, contents
from tools.evidence.bit_flips import flip
from tools.testing.random_cases import digest
from xcyt.archive.backups.backup import back_up, restore, verify_backup
from xcyt.archive.backups.daily_backup import Plan, last_good, load_plan, run_if_due, save_plan
from xcyt.archive.backups.encryption import new_key
from xcyt.archive.backups.verify import verify
from xcyt.archive.database import tables
from xcyt.archive.erasure import empty_bin, erase_patient
from xcyt.archive.errors import DamagedBackupError, KeyNeededError
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.slides import keep_scan
from xcyt.archive.store import Archive
from xcyt.case import CaseSlide, Category
from xcyt.errors import InputError, XcytError


def flip_a_bit(archive, column):
    with archive.database.writing() as db:
        value = db.value(select(column))
        flipped = value[:9] + bytes([value[9] ^ 1]) + value[10:]
        db.run(update(column.table).where(column == value).values({column: flipped}))


@pytest.fixture
def whole(archive, draft, sign):
    """A case with a record of every kind."""
    bare = draft()
    archive.save(bare, case := replace(bare, slides=(CaseSlide(key="k", name="a.svs"),)))
    keep_scan(archive, case.id, "k", b"the bytes of a scan")
    archive.record_blind_read(case.id, Category.BENIGN, archive.load(case.id).assessment())
    case = sign(case).case
    archive.set_follow_up(case.id, FollowUp(note="Awaited"))
    archive.add_opinion(case.id, Category.BENIGN)
    archive.add_addendum(case.id, "Later")
    return case


@pytest.mark.parametrize(
    "column",
    [
        *(tables.nuclei.c.record, tables.versions.c.content, tables.versions.c.nucleus_keys),
        *(tables.signatures.c.signature, tables.signatures.c.assessment, tables.documents.c.json),
        *(tables.cases.c.follow_up, tables.opinions.c.opinion),
        *(tables.addenda.c.addendum, tables.blind_reads.c.record, tables.scans.c.scan),
    ],
    ids=str,
)
def test_a_damaged_record_never_replaces_a_good_backup(archive, whole, tmp_path, column):
    back_up(archive, path := tmp_path / "yesterday")
    good = path.read_bytes()
    flip_a_bit(archive, column)
    assert any(whole.id[:8] in fault for fault in verify(archive).faults)
    with pytest.raises(XcytError, match=r"not replaced.*checksum"):
        back_up(archive, path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], good)
    restore(path)
    assert digest(archive.load(whole.id).case) == digest(whole)


def test_no_backup_hides_a_flipped_bit_that_a_reader_would_find(tmp_path):
    assert flip(tmp_path, detected=20, seed=1)["detected by a reader, and the backup refused"] == 20


def test_what_can_be_read_is_saved_under_a_new_name_but_replaces_nothing_sound(
    archive, draft, tmp_path
):
    cases = [draft(), draft()]
    back_up(archive, tmp_path / "good")
    with archive.database.writing() as db:
        archive.images.remove(db, [archive.images.digest(cases[0].fields[0].field.pixels)])
    with pytest.raises(XcytError, match="not replaced"):
        back_up(archive, tmp_path / "good")
    with pytest.raises(DamagedBackupError, match="an image is missing"):
        back_up(archive, tmp_path / "rest")
    assert len(verify_backup(tmp_path / "rest").faults) == 1
    assert len(restore(tmp_path / "rest", tmp_path / "empty").faults) == 1
    with Archive(tmp_path / "empty") as rescued:
        assert digest(rescued.load(cases[1].id).case) == digest(cases[1])
    restore(tmp_path / "good")
    with pytest.raises(InputError, match="this backup is damaged"):
        restore(tmp_path / "rest")
    assert not verify(archive).faults


def test_a_backup_moves_an_archive_of_the_first_release_there_and_back(archive, tmp_path):
    with Archive(shutil.copytree(FIXTURES / "1" / "home", tmp_path / "first")) as first:
        expected = contents(first)
        back_up(first, tmp_path / "there")
    assert restore(tmp_path / "there").kept is None
    assert contents(archive) == expected
    back_up(archive, tmp_path / "back")
    restore(tmp_path / "back", tmp_path / "last")
    with Archive(tmp_path / "last") as last:
        assert contents(last) == expected
    stored = archive.load(archive.search("TEST-1")[0])
    archive.amend(stored.case.id, "It can still be worked on")
    archive.save(stored.case, stored.case.with_fields(()))
    assert not verify(archive).faults


def test_an_encrypted_backup_opens_with_its_key_alone(archive, draft, tmp_path, home):
    case, path = draft(patient_name="Vexley"), tmp_path / "backup"
    public, _ = new_key(tmp_path / "key"), new_key(tmp_path / "other key")
    back_up(archive, path, encrypt_to=public)
    assert b"Vexley" not in path.read_bytes()
    assert not list(archive.home.scratch.iterdir())
    with pytest.raises(KeyNeededError):
        restore(path)
    with pytest.raises(InputError, match="not for this key"):
        restore(path, key=tmp_path / "other key")
    with pytest.raises(InputError, match="no secret key"):
        restore(path, key=path)
    erase_patient(archive, case.details.patient_id)
    restore(path, key=tmp_path / "key")
    assert digest(archive.load(case.id).case) == digest(case)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        verify_backup(path, key=tmp_path / "key")


@pytest.mark.sqlite_only
def test_a_key_is_never_replaced_and_a_secret_is_never_taken_for_a_public_one(archive, tmp_path):
    new_key(key := tmp_path / "key")
    secret = key.read_text().split()[-1]
    with pytest.raises(InputError, match="exists"):
        new_key(key)
    with pytest.raises(InputError, match="secret key"):
        back_up(archive, key)
    with pytest.raises(InputError, match="not a public key") as refusal:
        save_plan(archive, Plan(tmp_path, encrypt_to=secret))
    assert secret not in str(refusal.value)


def test_daily_backups_keep_the_latest_good_ones(archive, draft, tmp_path):
    draft()
    assert (run_if_due(archive), last_good(archive)) == (None, None)
    save_plan(archive, Plan(tmp_path, keep=2))
    (mine := tmp_path / "xcyt-2020-01-01.xcytbackup").write_text("Made by hand")
    made = [run_if_due(archive, today=date(2030, 1, day)) for day in (1, 2, 2, 3)]
    assert made[2] is None
    assert set(tmp_path.iterdir()) == {mine, made[1].path, made[3].path}
    assert (good := last_good(archive)).date() == date.today()

    flip_a_bit(archive, tables.nuclei.c.record)
    for day in (4, 5, 6):
        with pytest.raises(DamagedBackupError, match="-damaged"):
            run_if_due(archive, today=date(2030, 1, day))
    assert len(set(tmp_path.iterdir()) - {mine, made[1].path, made[3].path}) == 1
    assert (verify_backup(made[1].path).faults, last_good(archive)) == ([], good)
    save_plan(archive, None)
    assert load_plan(archive) is None


@pytest.mark.sqlite_only
def test_a_daily_folder_that_is_gone_is_said_and_not_made_anew(archive, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    save_plan(archive, Plan(stick))
    stick.rmdir()
    with pytest.raises(XcytError, match="not there"):
        run_if_due(archive)
    assert not stick.exists()


def die_after(job, *arguments):
    """Runs a backup or a restore, and dies without warning once it is nine tenths done."""

    def progress(done, total):
        if done > 0.9 * total:
            os._exit(9)

    job(*(each() if callable(each) else each for each in arguments), progress=progress)


def killed(*arguments):
    process = multiprocessing.get_context("fork").Process(target=die_after, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 9


@pytest.mark.sqlite_only
@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_killed_backup_or_restore_leaves_nothing_behind(archive, draft, tmp_path):
    cases = [draft(nuclei=1) for _ in range(12)]
    back_up(archive, backup := tmp_path / "backup")
    for case in cases:
        archive.bin(case.id)
    empty_bin(archive, [case.id for case in cases[1:]])
    archive.close()
    killed(back_up, lambda: Archive(restore(backup, tmp_path / "b") and tmp_path / "b"), backup)
    assert list(tmp_path.glob(".xcyt-*"))
    Archive(tmp_path / "b").close()
    assert not [*tmp_path.glob(".xcyt-*"), *tmp_path.glob("b/archive.scratch/*")]

    killed(restore, backup)
    assert len(list(archive.home.images.iterdir())) > 1
    emptied = empty_bin(archive, [cases[0].id])
    # The copy that the restore had made is whole, and is all that keeps an image.
    assert (emptied.cases, emptied.images_kept) == (1, 1)
    assert "still has" in emptied.summary
    assert len(list(archive.home.images.iterdir())) == 1
    assert not list(archive.home.scratch.iterdir())


def test_a_backup_in_progress_is_not_taken_for_debris(archive, draft, tmp_path):
    case = draft()

    def meanwhile(*_):
        with Archive() as other:
            loaded = other.load(case.id).case
            other.save(loaded, replace(loaded, reviewed=True))

    back_up(archive, tmp_path / "backup", progress=meanwhile)
    assert verify_backup(tmp_path / "backup").summary.endswith("Nothing is damaged.")


def test_a_restore_names_the_signed_work_that_it_takes_away(archive, draft, sign, tmp_path):
    later, _ = draft(accession="C-1"), sign(draft(accession="C-2"))
    added_to = sign(draft(accession="C-3")).case
    back_up(archive, path := tmp_path / "monday.xcytbackup")
    sign(later)
    archive.add_addendum(added_to.id, "ER is positive.")
    archive.close()
    assert "the backup lacks: 2 (C-1, C-3)." in restore(path).summary
    assert restore(path).lost == ()


def test_a_restored_archive_has_that_backup_for_its_latest(archive, tmp_path):
    back_up(archive, tmp_path / "backup")
    restore(tmp_path / "backup")
    assert last_good(archive).date() == date.today()
