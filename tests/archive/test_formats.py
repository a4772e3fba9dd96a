import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tools.build.archive_fixture import FIXTURES, contents
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.backups.verify import verify
from xcyt.archive.case_as_json import Content
from xcyt.archive.case_file import import_case
from xcyt.archive.database import format_1
from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.encoding import from_json
from xcyt.archive.errors import DamagedBackupError, UnreadableError
from xcyt.archive.location import FORMAT, system_account
from xcyt.archive.migrations import upgraded
from xcyt.archive.patients import cases_with_picture
from xcyt.archive.store import Archive
from xcyt.assessment import assess
from xcyt.case import Confirmation, Details
from xcyt.diagnosis.profile import Profile
from xcyt.errors import XcytError
from xcyt.workflows.laboratory.status import profile_status

FORMATS = range(1, FORMAT + 1)


def still_held(then, now):
    """What is now read, less any attributes that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: still_held(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [still_held(*pair) for pair in zip(then, now, strict=True)]
    return now


def assert_opens_whole(number):
    then = json.loads((FIXTURES / str(number) / "contents.json").read_text())
    with Archive() as archive:
        assert still_held(then, contents(archive)) == then
        assert not verify(archive).faults


@pytest.fixture
def first_format(home):
    shutil.copytree(FIXTURES / "1" / "home", home)


@pytest.mark.parametrize("number", FORMATS)
def test_an_archive_of_every_format_opens_whole(home, number):
    """If this fails, add a migration. Do not rebuild the fixture of a released format."""
    shutil.copytree(FIXTURES / str(number) / "home", home)
    assert_opens_whole(number)


@pytest.mark.parametrize("number", FORMATS)
def test_a_case_file_of_every_format_imports(archive, number):
    stored = archive.load(import_case(archive, FIXTURES / str(number) / "case.xcytcase").case_id)
    assert stored.case.details.patient_name == "<b>Zoë</b> 李娜"
    assert stored.assessment().nuclei == 14


def test_a_stored_attribute_that_its_class_has_lost_is_never_dropped_in_silence():
    with pytest.raises(UnreadableError, match="ward"):
        from_json(Details, b'{"patient_id": "1", "ward": "7"}')


def test_the_tables_change_only_by_a_migration(first_format, tmp_path):
    def tables(archive):
        with archive, archive.database.reading() as db:
            return sorted(sql or "" for sql in db.column("SELECT sql FROM sqlite_master"))

    assert tables(Archive()) == tables(Archive(tmp_path))


def test_a_migration_runs_once_and_keeps_the_earlier_format(first_format):
    assert_opens_whole(1)
    with Archive() as archive:
        case = archive.load(archive.search("TEST-1")[0]).case
        field = replace(case.fields[0].field, pixels=case.fields[0].field.pixels.copy())
        assert [entry.case_id for entry in cases_with_picture(archive, field)] == [case.id]
    (copy,) = archive.home.sound_copies()
    with closing(SqliteDatabase(copy)) as kept:
        assert kept.format == 1


def test_a_migration_carries_over_preferences_and_the_signers_name(first_format, home):
    rows = [(f"signer.{system_account()}", "Tester"), ("theme", "Dark")]
    with closing(sqlite3.connect(home / "archive.sqlite")) as db, db:
        db.executemany("INSERT INTO settings VALUES (?, ?)", rows)
    with Archive() as archive:
        assert (archive.people.me().name, archive.setting("theme")) == ("Tester", "Dark")


def test_a_migration_that_fails_changes_nothing(first_format, monkeypatch):
    def fail(db, upgrade=format_1.upgrade):
        upgrade(db)
        db.run("DELETE FROM cases")
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(format_1, "upgrade", fail)
        with pytest.raises(MemoryError):
            Archive()
    assert_opens_whole(1)


def test_a_read_only_archive_of_the_first_format_opens_unchanged(first_format, home, monkeypatch):
    before = (home / "archive.sqlite").read_bytes()
    monkeypatch.setattr("xcyt.archive.location.is_read_only", lambda _: True)
    assert_opens_whole(1)
    with Archive() as archive, pytest.raises(XcytError, match="read-only"):
        archive.set_setting("theme", "Dark")
    assert (home / "archive.sqlite").read_bytes() == before


def test_a_backup_of_the_first_format_is_migrated_as_it_is_restored(archive, tmp_path):
    with ZipFile(path := tmp_path / "backup", "w") as bundle:
        bundle.writestr("xcyt.json", '{"kind": "backup", "format": 1}', ZIP_DEFLATED)
        bundle.write(FIXTURES / "1" / "home" / "archive.sqlite", "archive.sqlite")
        for image in (FIXTURES / "1" / "home" / "archive.images").iterdir():
            bundle.write(image, f"images/{image.name}")
    restore(path)
    assert_opens_whole(1)
    back_up(archive, path)


def test_an_amendment_keeps_the_call_of_0_1_0_but_not_its_curve_for_a_stage(first_format):
    with Archive() as archive:
        old = archive.load(archive.search("TEST-1")[0])
        archive.amend(old.case.id, "A misspelt name")
        case = archive.load(old.case.id).case
        new = archive.sign(case, category=case.category, model=old.model, signer="Tester")
        assert archive.signed_version(case.id, 2)[1] == old.signature
    then, now = old.assessment(), new.assessment()
    assert (then.prognosis.origin, now.prognosis) == ("wisconsin", assess(case).prognosis)
    assert now.prognosis.origin == "cohorts"
    assert replace(now, prognosis=then.prognosis) == then


def test_a_format_1_profiles_cancers_join_its_references():
    old = {"case_id": "a", "fingerprints": [], "nuclei": 9, "statistics": [1.0] * 30}
    stored = {"name": "Room 2", "references": [old, old], "cancers": [old | {"case_id": "b"}]}
    profile = from_json(Profile, json.dumps(upgraded(Profile, stored)).encode())
    assert [(each.case_id, each.malignant) for each in profile.references] == [
        *[("a", False)] * 2,
        ("b", True),
    ]
    assert profile_status(profile).state == "To be measured again"


def test_one_damaged_case_stops_neither_a_migration_nor_a_rescue(first_format, home, tmp_path):
    with closing(sqlite3.connect(home / "archive.sqlite")) as db, db:
        db.execute("UPDATE signatures SET model = 'flipped'")
    (half_written := home / "archive.copies" / ".xcyt-0.sqlite").parent.mkdir(exist_ok=True)
    half_written.touch()
    with Archive() as archive, pytest.raises(DamagedBackupError, match="its model is lost"):
        back_up(archive, tmp_path / "rescue")
    assert not half_written.exists()
    assert restore(tmp_path / "rescue", tmp_path / "new").faults
    with Archive(tmp_path / "new") as rescued:
        assert rescued.load(rescued.search("=1+1")[0]).case.details.patient_name == "=1+1"


@pytest.mark.parametrize(
    ("cancer", "invasive", "confirmed"),
    [
        (False, False, Confirmation.NOTHING),
        (True, False, Confirmation.CANCER),
        (False, True, Confirmation.INVASIVE),
        (True, True, Confirmation.INVASIVE),
    ],
)
def test_format_1s_two_ticks_become_what_was_confirmed_and_no_more(cancer, invasive, confirmed):
    findings = {
        "positive_nodes": 2,
        "cancer_confirmed": cancer,
        "invasive_non_metastatic": invasive,
    }
    assert upgraded(Content, {"fields": [], "findings": findings})["findings"] == {
        "positive_nodes": 2,
        "confirmed": confirmed,
    }
