from base64 import b64encode
from dataclasses import replace

import pytest

from tools.testing.random_cases import digest, random_case, random_edit, random_field
from xcyt.archive import location
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.erasure import empty_bin, erase_patient, is_recorded, notes_on_copies
from xcyt.archive.errors import ConflictError
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile, Reference
from xcyt.errors import XcytError

PATIENT = {"patient_id": "QX-4471", "patient_name": "Quillon Vexley", "accession": "ACC-90817"}
WORDS = [text for value in PATIENT.values() for text in (value, value.lower())]


def test_nothing_of_an_erased_patient_is_left_in_any_file(
    archive, draft, sign, random, traces, tmp_path
):
    case, binned = draft(notes="Lump felt in May", **PATIENT), draft(patient_id="qx-4471 ")
    archive.bin(binned.id)
    removed = random_field(random)
    removed = replace(removed, field=replace(removed.field, name="vexley-left.png"))
    archive.save(case, both := case.with_fields((*case.fields, removed)))
    archive.save(both, case)
    signed = sign(case)
    archive.amend(case.id, "Telephoned her sister")
    archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN, note="Core H-5521"))
    archive.set_setting("last_case", case.id)
    archive.set_setting("camera_folder", "/photos/vexley")
    reference = Reference(
        malignant=False,
        patient="1",
        case_id=case.id,
        fingerprints=("f1a9e2b7",),
        nuclei=12,
        statistics=(12.3456789,) * 30,
    )
    archive.profiles.put(profile := Profile(name="Bench", references=(reference,)))
    other = draft(patient_id="OTHER")
    archive.save(other, other := replace(other, profile=profile))
    other = sign(other)
    busy = draft()
    for _ in range(30):
        archive.save(busy, busy := random_edit(busy, random))
    back_up(archive, tmp_path / "backup")
    if not archive.shared:
        restore(tmp_path / "backup")
    (archive.home.scratch / "left by a crash").write_bytes((tmp_path / "backup").read_bytes())

    pictures = [each.field.pixels for each in (*both.fields, *binned.fields)]
    nucleus = case.fields[0].nuclei[0]
    texts = ["Lump felt", "her sister", "H-5521", "f1a9e2b7", case.id, binned.id]
    texts += [
        repr(signed.assessment().statistics["mean_area"]),
        *map(archive.images.digest, pictures),
    ]
    hers = [*WORDS, *texts, b64encode(nucleus.outline.tobytes())[:32].decode()]
    assert traces(*hers) == hers
    with Archive() as second_window:
        second_window.search()
        erase_patient(archive, "QX-4471")
        assert traces(*hers, "vexley") == []

    assert set(archive.search()) == {other.case.id, busy.id}
    assert archive.load(other.case.id).signature == other.signature
    assert digest(archive.load(busy.id).case) == digest(busy)
    assert archive.profiles.get("Bench") == Profile(name="Bench", version=2)
    # Neither a window that still shows her, nor one that holds the old profile, brings her back.
    with pytest.raises(ConflictError, match="no longer"):
        archive.save(signed.case, signed.case)
    archive.save(busy, replace(busy, profile=profile))
    assert traces(*hers) == []
    assert archive.shared or restore(archive.home.sound_copies()[0]).cases == 2


def test_a_patient_who_is_only_in_a_kept_copy_is_erased_there(archive, draft, traces, tmp_path):
    back_up(archive, tmp_path / "backup")
    other, picture = draft(), archive.images.digest(draft(**PATIENT).fields[0].field.pixels)
    kept = restore(tmp_path / "backup").kept
    assert traces(*WORDS, picture) == [*WORDS, picture]
    assert is_recorded(archive, "QX-4471")
    erase_patient(archive, "QX-4471")
    assert traces(*WORDS, picture) == []
    assert (restore(kept).faults, archive.search()) == ((), [other.id])
    assert digest(archive.load(other.id).case) == digest(other)


@pytest.mark.sqlite_only
def test_a_damaged_copy_is_deleted_with_the_patient(archive, draft, traces, tmp_path):
    draft(**PATIENT)
    back_up(archive, tmp_path / "backup")
    archive.close()
    archive.home.database.write_bytes(b"Damaged" + archive.home.database.read_bytes())
    restore(tmp_path / "backup")
    erase_patient(archive, "QX-4471")
    assert traces(*WORDS) == []


def test_a_blank_identifier_is_nobodys(archive, draft):
    erased, kept = draft(patient_id=""), draft(patient_id="")
    erase_patient(archive, "", case_ids=[erased.id])
    assert archive.search() == [kept.id]


@pytest.mark.sqlite_only
def test_an_erasure_that_is_cut_short_is_finished_at_the_next_start(
    archive, draft, traces, monkeypatch
):
    def full(_):
        raise XcytError("the disk is full")

    draft(**PATIENT)
    with monkeypatch.context() as patch:
        patch.setattr(SqliteDatabase, "scrub", full)
        with pytest.raises(XcytError, match=r"traces may remain.*full"):
            erase_patient(archive, "QX-4471")
    assert traces(*WORDS)
    with Archive():
        assert traces(*WORDS) == []


def test_emptying_the_bin_spares_recovered_cases_and_shared_images(archive, draft):
    gone, recovered, sharing = draft(), draft(), draft()
    archive.save(gone, gone.with_fields(gone.fields + sharing.fields))
    for case in (gone, recovered):
        archive.bin(case.id)
    archive.recover(recovered.id)
    assert empty_bin(archive, [gone.id, recovered.id]).cases == 1
    with archive.database.reading() as db:
        assert len(archive.images.digests(db)) == 2
    assert digest(archive.load(sharing.id).case) == digest(sharing)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("length", [0, 50, 5000, -5000])
def test_a_truncated_copy_blocks_neither_the_bin_nor_an_erasure(
    archive, draft, traces, tmp_path, length
):
    binned, _ = draft(), draft(**PATIENT)
    back_up(archive, tmp_path / "backup")
    copy = restore(tmp_path / "backup").kept
    copy.write_bytes(copy.read_bytes()[:length])
    archive.bin(binned.id)
    empty_bin(archive, [binned.id])
    assert len(list(archive.home.images.iterdir())) == 1
    assert is_recorded(archive, "QX-4471")
    erase_patient(archive, "QX-4471")
    assert traces(*WORDS) == list(archive.home.images.iterdir()) == []


@pytest.fixture
def moved(server, random, tmp_path, home):
    """The server's archive, restored from this computer's, and the ids of hers and another's."""
    with Archive(home) as former:
        hers, other = random_case(random, **PATIENT), random_case(random, patient_id="OTHER")
        former.add(hers)
        former.add(other)
        back_up(former, tmp_path / "backup")
    restore(tmp_path / "backup", home)
    location.save_address(server.address())
    restore(tmp_path / "backup")
    with Archive() as shared:
        yield shared, hers, other


def files_with(home, *texts):
    files = (path for path in home.rglob("*") if path.is_file())
    return [
        p.name for p in files if any(t in p.name or t.encode() in p.read_bytes() for t in texts)
    ]


def test_an_erasure_on_the_server_reaches_the_archive_that_came_before(moved, home, cli):
    shared, hers, other = moved
    picture = shared.images.digest(hers.fields[0].field.pixels)
    (home / "archive.copies" / "old-damaged.sqlite").write_text("Quillon Vexley")
    assert len(files_with(home, *WORDS, picture)) == 4
    said = cli("cases", "erase", "QX-4471", "--yes").out
    assert "before the server has cases of this patient, which go too: 1" in said
    assert "damaged archive" in said
    assert files_with(home, *WORDS, picture) == []
    with Archive(home) as former:
        assert former.search() == shared.search() == [other.id]
        assert digest(former.load(other.id).case) == digest(other)


def test_a_patient_who_is_only_in_the_former_archive_is_erased_there(moved, home, cli):
    shared, hers, _ = moved
    shared.bin(hers.id)
    empty_bin(shared, [hers.id])
    assert cli("cases", "erase", "QX-4471", "--yes").code == 0
    assert files_with(home, *WORDS) == []


def test_someone_else_with_that_identifier_on_this_computer_is_spared(login, home, random):
    shared = login("administrator")
    shared.add(random_case(random, **PATIENT))
    with Archive(home) as private:
        private.add(namesake := random_case(random, patient_id="QX-4471", patient_name="Another"))
        (damaged := private.home.copies / "old-damaged.sqlite").write_text("Another")
        (note,) = notes_on_copies(shared, "QX-4471")
        assert "under another name" in note
        erase_patient(shared, "QX-4471")
        assert (shared.search(), private.search(), damaged.exists()) == ([], [namesake.id], True)


def test_a_damaged_former_archive_is_named_before_anything_is_erased(moved, home):
    (home / "archive.sqlite").write_text("Quillon Vexley" * 100)
    with pytest.raises(XcytError, match=r"before the server is damaged.*archive\.sqlite"):
        erase_patient(moved[0], "QX-4471")
    assert len(moved[0].search()) == 2
