import json
import shutil
from contextlib import closing

import pytest

from tools.build.archive_fixture import FIXTURES, contents
from xcyt.archive import schema
from xcyt.archive.backup import back_up, restore
from xcyt.archive.case_file import import_case
from xcyt.archive.database import Database
from xcyt.archive.encoding import from_json
from xcyt.archive.errors import UnreadableError
from xcyt.archive.store import Archive
from xcyt.case import Details

FORMATS = range(1, schema.latest_format() + 1)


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


@pytest.fixture
def first_format(home):
    shutil.copytree(FIXTURES / "1" / "home", home)


@pytest.fixture
def next_format(monkeypatch):
    def add(step):
        monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])

    return add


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
            return sorted(row["sql"] or "" for row in db.execute("SELECT sql FROM sqlite_schema"))

    assert tables(Archive()) == tables(Archive(tmp_path))


def test_a_migration_runs_once_and_keeps_the_earlier_format(first_format, next_format):
    next_format(lambda db: db.execute("ALTER TABLE cases ADD COLUMN ward TEXT"))
    assert_opens_whole(1)
    with Archive() as archive, archive.database.reading() as db:
        assert db.execute("SELECT ward FROM cases").fetchall()
    (copy,) = archive.home.sound_copies()
    with closing(Database(copy)) as kept:
        assert kept.format == 1


def test_a_migration_that_fails_changes_nothing(first_format, next_format, monkeypatch):
    def fail(db):
        db.execute("DELETE FROM cases")
        raise MemoryError

    steps = schema.MIGRATIONS
    next_format(fail)
    with pytest.raises(MemoryError):
        Archive()
    monkeypatch.setattr(schema, "MIGRATIONS", steps)
    assert_opens_whole(1)


def test_a_backup_of_an_earlier_format_is_migrated_as_it_is_restored(
    first_format, next_format, home, tmp_path
):
    with Archive() as archive:
        back_up(archive, tmp_path / "backup")
    shutil.rmtree(home)
    next_format(lambda db: db.execute("ALTER TABLE cases ADD COLUMN ward TEXT"))
    restore(tmp_path / "backup", home)
    assert_opens_whole(1)
