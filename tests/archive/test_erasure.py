from base64 import b64encode
from dataclasses import replace

import pytest

from tools.testing.random_cases import digest, random_edit, random_field
from xcyt.archive.backup import back_up, restore
from xcyt.archive.database import Database
from xcyt.archive.erasure import empty_bin, erase_patient, is_recorded
from xcyt.archive.errors import ConflictError
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile, Reference
from xcyt.errors import XcytError

PATIENT = {"patient_id": "QX-4471", "patient_name": "Quillon Vexley", "accession": "ACC-90817"}
WORDS = [text.encode() for value in PATIENT.values() for text in (value, value.lower())]


def found(traces, home):
    """Those of the byte strings that are in any file's name or content."""
    files = [path.name.encode() + path.read_bytes() for path in home.rglob("*") if path.is_file()]
    return [trace for trace in traces if any(trace in data for data in files)]


def test_nothing_of_an_erased_patient_is_left_in_any_file(
    archive, draft, sign, random, home, tmp_path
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
        case_id=case.id, fingerprints=("f1a9e2b7",), nuclei=12, statistics=(12.3456789,) * 30
    )
    archive.profiles.put(profile := Profile(name="Bench", references=(reference,)))
    other = draft(patient_id="OTHER")
    archive.save(other, other := replace(other, profile=profile))
    other = sign(other)
    busy = draft()
    for _ in range(30):
        archive.save(busy, busy := random_edit(busy, random))
    back_up(archive, tmp_path / "backup")
    restore(tmp_path / "backup", home)
    (archive.home.scratch / "left by a crash").write_bytes(archive.home.database.read_bytes())

    pictures = [each.field.pixels for each in (*both.fields, *binned.fields)]
    nucleus = case.fields[0].nuclei[0]
    texts = ["Lump felt", "her sister", "H-5521", "f1a9e2b7", "12.3456789", case.id, binned.id]
    texts += [
        repr(signed.assessment().statistics["mean_area"]),
        *map(archive.images.keep, pictures),
    ]
    traces = [*WORDS, *map(str.encode, texts), b64encode(nucleus.outline.tobytes())[:32]]
    assert found(traces, home) == traces
    with Archive() as second_window:
        second_window.search()
        erase_patient(archive, "QX-4471")
        assert found([*traces, b"vexley"], home) == []

    assert set(archive.search()) == {other.case.id, busy.id}
    assert archive.load(other.case.id).signature == other.signature
    assert digest(archive.load(busy.id).case) == digest(busy)
    assert archive.profiles.get("Bench") == Profile(name="Bench", version=2)
    # Neither a window that still shows her, nor one that holds the old profile, brings her back.
    with pytest.raises(ConflictError, match="no longer"):
        archive.save(signed.case, signed.case)
    archive.save(busy, replace(busy, profile=profile))
    assert found(traces, home) == []
    assert restore(archive.home.sound_copies()[0], home).cases == 2


def test_a_report_first_signed_under_her_name_forgets_it(archive, draft, sign, home):
    case = sign(draft(patient_id="QX-4471", patient_name="Quillon Vexley", notes="Vexley")).case
    archive.amend(case.id, "Filed under Quillon Vexley (qx-4471) by mistake")
    right = replace(case.details, patient_id="B2", patient_name="Right", notes="")
    archive.save(case, case := replace(case, details=right))
    sign(case)
    assert is_recorded(archive, "QX-4471")
    erase_patient(archive, "QX-4471")
    assert found([*WORDS, b"Vexley"], home) == []
    assert archive.load(case.id).signature.reason == "Filed under [erased] ([erased]) by mistake"
    assert archive.signed_version(case.id, 1)[0].details.patient_name == "[erased]"


def test_a_patient_who_is_only_in_a_kept_copy_is_erased_there(archive, draft, home, tmp_path):
    back_up(archive, tmp_path / "backup")
    draft(**PATIENT)
    restore(tmp_path / "backup", home)
    assert is_recorded(archive, "QX-4471")
    erase_patient(archive, "QX-4471")
    assert found(WORDS, home) == []
    assert not list(archive.home.images.iterdir())


def test_a_damaged_copy_is_deleted_with_the_patient(archive, draft, home, tmp_path):
    draft(**PATIENT)
    back_up(archive, tmp_path / "backup")
    archive.close()
    archive.home.database.write_bytes(b"Damaged" + archive.home.database.read_bytes())
    restore(tmp_path / "backup", home)
    erase_patient(archive, "QX-4471")
    assert found(WORDS, home) == []


def test_a_blank_identifier_is_nobodys(archive, draft):
    erased, kept = draft(), draft()
    erase_patient(archive, "", case_ids=[erased.id])
    assert archive.search() == [kept.id]


def test_an_erasure_that_is_cut_short_is_finished_at_the_next_start(
    archive, draft, home, monkeypatch
):
    def full(_):
        raise XcytError("the disk is full")

    draft(**PATIENT)
    with monkeypatch.context() as patch:
        patch.setattr(Database, "scrub", full)
        with pytest.raises(XcytError, match=r"traces may remain.*full"):
            erase_patient(archive, "QX-4471")
    assert found(WORDS, home)
    with Archive():
        assert found(WORDS, home) == []


def test_emptying_the_bin_spares_recovered_cases_and_shared_images(archive, draft):
    gone, recovered, sharing = draft(), draft(), draft()
    archive.save(gone, gone.with_fields(gone.fields + sharing.fields))
    for case in (gone, recovered):
        archive.bin(case.id)
    archive.recover(recovered.id)
    assert empty_bin(archive, [gone.id, recovered.id]) == 1
    assert len(list(archive.home.images.iterdir())) == 2
    assert digest(archive.load(sharing.id).case) == digest(sharing)
