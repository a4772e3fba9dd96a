import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

from tools.testing.random_cases import digest, random_case, random_field
from xcyt.archive import location
from xcyt.archive.backups.backup import back_up
from xcyt.archive.database.tables import images
from xcyt.archive.errors import ConflictError, DamagedError, LockedError
from xcyt.archive.store import Archive
from xcyt.assessment.model import shipped_model
from xcyt.case import Category
from xcyt.errors import XcytError

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX limits and accounts")


@contextmanager
def no_file_past(size):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def without_privilege():
    """Permissions do not bind root, as which CI may run."""
    root = os.geteuid() == 0
    if root:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.sqlite_only
def test_a_full_database_refuses_the_edit_and_takes_it_once_there_is_room(archive, draft, random):
    case = draft()
    larger = case.with_fields((*case.fields, random_field(random, nuclei=300)))
    with archive.database.connection() as db:
        db.run("PRAGMA max_page_count = 1")
    with pytest.raises(XcytError, match="the disk is full"):
        archive.save(case, larger)
    assert digest(archive.load(case.id).case) == digest(case)
    archive.close()
    archive.save(case, larger)
    assert digest(archive.load(case.id).case) == digest(larger)


@posix
@pytest.mark.parametrize("size", [1000, 300_000], ids=["image", "log"])
@pytest.mark.sqlite_only
def test_a_write_that_the_system_cuts_short_changes_nothing(archive, draft, random, home, size):
    case = draft()
    larger = case.with_fields((*case.fields, random_field(random, nuclei=600)))
    with no_file_past(size), pytest.raises(XcytError, match=r"full|cannot be written"):
        archive.save(case, larger)
    with Archive() as reopened:
        assert digest(reopened.load(case.id).case) == digest(case)
    assert not list(home.rglob(".xcyt-*"))
    archive.save(case, larger)


@posix
def test_a_backup_that_does_not_fit_leaves_the_last_one(archive, draft, tmp_path):
    draft()
    back_up(archive, path := tmp_path / "backup")
    last = path.read_bytes()
    with no_file_past(len(last) - 100), pytest.raises(XcytError, match="backup: cannot be written"):
        back_up(archive, path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], last)
    assert not list(archive.home.scratch.iterdir())


@posix
@pytest.mark.sqlite_only
def test_a_read_only_archive_can_be_read_and_backed_up_but_not_changed(archive, draft, home):
    case = draft()
    archive.load(case.id)
    archive.close()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        locked = shutil.copytree(home, folder / "home")
        for path in (locked, *locked.rglob("*")):
            path.chmod(0o555 if path.is_dir() else 0o444)
        with without_privilege(), Archive(locked) as opened:
            loaded = opened.load(case.id).case
            with pytest.raises(XcytError, match="read-only"):
                opened.save(loaded, replace(loaded, reviewed=True))
            assert back_up(opened, folder / "backup").cases == 1
    assert digest(loaded) == digest(case)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:5000], lambda data: b"Not a database" + data[14:]],
    ids=["emptied", "truncated", "overwritten"],
)
@pytest.mark.sqlite_only
def test_a_damaged_archive_is_named_and_left_alone(archive, draft, damage):
    draft()
    archive.close()
    path = archive.home.database
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(DamagedError, match=r"archive\.sqlite.*cases restore"):
        Archive()
    assert path.read_bytes() == damaged


@pytest.mark.sqlite_only
def test_a_flipped_bit_is_never_believed(archive, draft, sign, random):
    signed = sign(draft())
    archive.close()
    path = archive.home.database
    sound, refusals = path.read_bytes(), 0
    used = [place for place in range(0, len(sound), 3) if sound[place]]
    for place in random.choice(used, 150):
        damaged = bytearray(sound)
        damaged[place] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            with Archive() as opened:
                stored = opened.load(signed.case.id)
        except XcytError:
            refusals += 1
        else:
            assert digest(stored.case) == digest(signed.case)
            assert stored.signature == signed.signature
    assert refusals > 50


def test_a_damaged_image_is_named_and_mended_by_opening_it_again(archive, draft):
    case, other = draft(), draft()
    key = archive.images.digest(case.fields[0].field.pixels)
    if archive.shared:
        with archive.database.writing() as db:
            db.put(images, digest=key, file=b"?")
    else:
        archive.images.path(key).write_bytes(b"II*\0?")
    with pytest.raises(DamagedError, match="does not match its hash"):
        archive.load(case.id)
    assert archive.load(other.id)
    field = case.fields[0].field
    archive.keep_image(replace(field, pixels=field.pixels.copy()))
    assert digest(archive.load(case.id).case) == digest(case)


def test_another_programs_database_is_not_taken_over(home):
    home.mkdir()
    run_sql(home / "archive.sqlite", "CREATE TABLE theirs (a)")
    with pytest.raises(DamagedError, match="another program"):
        Archive()


@pytest.mark.sqlite_only
def test_an_archive_from_a_newer_version_is_left_alone(archive, draft):
    case = draft()
    run_sql(archive.home.database, "PRAGMA user_version = 99")
    with pytest.raises(XcytError, match="newer version"):
        archive.save(case, replace(case, reviewed=True))
    archive.close()
    before = archive.home.database.read_bytes()
    with pytest.raises(XcytError, match=r"newer version.*format 99"):
        Archive()
    assert archive.home.database.read_bytes() == before


def test_a_second_window_never_overwrites_the_first(archive, draft):
    ours = draft()
    with Archive() as second:
        theirs = second.load(ours.id).case
        archive.save(ours, edited := ours.with_fields(()))
        # A load for some other purpose must not make the stale case seem fresh.
        second.load(ours.id)
        with pytest.raises(ConflictError, match="another window"):
            second.save(theirs, replace(theirs, reviewed=True))
        with pytest.raises(ConflictError, match="another window"):
            second.sign(theirs, category=Category.BENIGN, signer="T", model=shipped_model())
        fresh = second.load(ours.id).case
        assert digest(fresh) == digest(edited)
        archive.bin(ours.id)
        with pytest.raises(LockedError, match="bin"):
            second.save(fresh, replace(fresh, reviewed=True))


def test_a_window_that_holds_the_lock_gets_a_message_not_a_hang(archive, random, monkeypatch):
    monkeypatch.setattr(location, "BUSY_SECONDS", 0.01)
    with (
        Archive() as second,
        archive.database.writing(alone=True),
        pytest.raises(XcytError, match="busy"),
    ):
        second.save(None, random_case(random))


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\host\share\a b#?.sqlite"), "file:////host/share/a%20b%23%3F.sqlite"),
        (PureWindowsPath(r"C:\Users\é.sqlite"), "file:///C:/Users/%C3%A9.sqlite"),
    ],
)
def test_a_windows_path_is_a_uri_with_no_host(path, uri):
    assert location.file_uri(path, read_only=False) == f"{uri}?mode=rw"
