import json
from dataclasses import replace
from zipfile import ZipFile

import pytest
from sqlalchemy import func, select, update

from tools.testing.small_slides import write_small_slide
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.backups.verify import verify
from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.database import tables
from xcyt.archive.erasure import empty_bin, erase_patient
from xcyt.archive.patients import mix_up
from xcyt.archive.slides import find_slide, keep_scan, kept_scan, relocate
from xcyt.case import Case, CaseSlide, Category, Details, Rejection
from xcyt.errors import InputError
from xcyt.imaging.slide import Slide
from xcyt.workflows.slide_review import with_framed, with_slide, without_slide

HERS = Details(patient_id="B-2", patient_name="Quilla Vexley")
OTHERS = Details(patient_id="A-1", patient_name="Test Patient")
SCAN = b"the bytes of a scan"


@pytest.fixture
def path(tmp_path):
    return write_small_slide(tmp_path / "scanner" / "ward7" / "vxly_pap.tif")


@pytest.fixture
def case(archive, path):
    """Her draft, with a slide, a field from it and its scan."""
    slide = Slide(path)
    case = with_framed(with_slide(Case(details=HERS), slide), slide, slide.region(10, 20, 80, 60))
    case = replace(case, slides=(replace(case.slides[0], rejected=(Rejection(rank=2, x=5, y=6),)),))
    archive.save(None, case)
    keep_scan(archive, case.id, slide.key, SCAN)
    return case


def saved(archive, before, after):
    archive.save(before, after)
    return after


def moved(path, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(to)


def test_a_case_keeps_its_slides_decisions_places_and_scan_through_a_backup(
    archive, case, tmp_path
):
    giemsa = Slide(write_small_slide(tmp_path / "giemsa" / "vxly_pap.tif", 1))
    case = saved(archive, case, with_slide(case, giemsa))
    assert [each.name for each in case.slides] == ["vxly_pap.tif", "vxly_pap.tif (2)"]
    assert archive.history(case.id)[-1].note == "slides"
    back_up(archive, tmp_path / "backup")
    erase_patient(archive, "B-2")
    restore(tmp_path / "backup")
    loaded = archive.load(case.id).case
    assert loaded.slides == case.slides
    assert loaded.fields[0].slide == case.slides[0].key
    assert loaded.fields[0].field.region.box == (10, 20, 90, 80)
    assert [kept_scan(archive, case.id, each.key) for each in case.slides] == [SCAN, None]
    assert archive.search("vxly_pap") == [case.id]


def test_a_moved_slide_is_found_again_with_no_change_to_what_was_signed(
    archive, case, sign, path, tmp_path
):
    signed = sign(case).case
    wanted, history = signed.slides[0], archive.history(case.id)
    new = moved(path, tmp_path / "elsewhere" / "renamed.tif")
    with pytest.raises(InputError, match=r"vxly_pap\.tif is no longer at"):
        find_slide(archive, case.id, wanted)
    write_small_slide(path, 1)
    with pytest.raises(InputError, match="not this case's slide"):
        find_slide(archive, case.id, wanted)
    with pytest.raises(InputError, match="not this case's slide"):
        relocate(archive, case.id, wanted, path)
    relocate(archive, case.id, wanted, new)
    found = find_slide(archive, case.id, wanted)
    assert (found.path, found.region(0, 0, 1, 1).slide) == (new, "vxly_pap.tif")
    keep_scan(archive, case.id, wanted.key, b"a newer scan")
    assert kept_scan(archive, case.id, wanted.key) == b"a newer scan"
    assert archive.is_current(signed)
    assert archive.history(case.id) == history


def test_one_answer_finds_the_other_slides_of_a_share_that_windows_names_otherwise(
    archive, draft, tmp_path
):
    paths = [write_small_slide(tmp_path / "mnt" / f"202{n}" / f"{n}.tif", n) for n in (6, 7)]
    first, second = (
        CaseSlide(key=Slide(p).key, name=p.name, path=rf"Z:\slides\{p.parent.name}\{p.name}")
        for p in paths
    )
    relocate(archive, draft().id, first, paths[0])
    assert find_slide(archive, draft().id, second).path == paths[1]


def test_each_of_a_persons_workstations_keeps_its_own_path(archive, case, path, tmp_path):
    places = [tmp_path / "one" / "a.tif", tmp_path / "two" / "b.tif"]
    for place in places:
        relocate(archive, case.id, case.slides[0], path := moved(path, place))
    assert find_slide(archive, case.id, case.slides[0]).path == places[1]
    moved(path, places[0])
    assert find_slide(archive, case.id, case.slides[0]).path == places[0]


def test_a_trainee_keeps_a_scan_and_a_path_for_a_colleagues_signed_case(login, path, tmp_path):
    owner, trainee = login("pathologist"), login("trainee")
    owner.save(None, case := with_slide(Case(details=HERS), Slide(path)))
    (slide,) = case.slides
    owner.sign(case, category=Category.INSUFFICIENT, model=owner.models.current())
    new = moved(path, tmp_path / "theirs.tif")
    relocate(trainee, case.id, case.slides[0], new)
    for data in (b"first", SCAN):
        keep_scan(trainee, case.id, slide.key, data)
    assert find_slide(trainee, case.id, case.slides[0]).path == new
    assert kept_scan(owner, case.id, slide.key) == SCAN


def test_one_slide_under_two_patients_is_a_mix_up_even_with_no_field(
    archive, case, sign, path, tmp_path
):
    other = with_slide(Case(details=OTHERS), Slide(write_small_slide(tmp_path / "copy.tif")))
    assert "The slide copy.tif is already in another patient's case" in mix_up(archive, other)
    assert mix_up(archive, replace(other, details=HERS)) is None
    signed = sign(case).case
    archive.save(None, other)
    with pytest.raises(InputError, match="already in another patient's case"):
        sign(other)
    archive.amend(case.id, "Wrong slide")
    amending = archive.load(case.id).case
    archive.save(amending, bare := without_slide(amending, signed.slides[0].key))
    assert mix_up(archive, other)  # Her signed report still rests on it.
    archive.discard_amendment(case.id)
    assert mix_up(archive, other)
    archive.amend(case.id, "Wrong slide")
    sign(saved(archive, archive.load(case.id).case, bare))
    assert mix_up(archive, other) is None


def test_erasure_leaves_no_name_path_or_scan(archive, case, path, tmp_path, traces):
    relocate(archive, case.id, case.slides[0], moved(path, tmp_path / "vexley" / "qv.tif"))
    hers = ["vxly_pap", "ward7", "vexley", "qv.tif", SCAN.decode(), case.slides[0].key]
    assert traces(*hers) == hers
    erase_patient(archive, "B-2")
    keep_scan(archive, case.id, case.slides[0].key, SCAN)  # One that was still running.
    relocate(archive, case.id, case.slides[0], tmp_path / "vexley" / "qv.tif")
    assert traces(*hers) == []


def test_her_slides_name_leaves_a_report_that_was_amended_away_from_her(
    archive, case, sign, path, tmp_path, traces
):
    relocate(archive, case.id, case.slides[0], new := moved(path, tmp_path / "vexley" / "qv.tif"))
    sign(case)
    archive.amend(case.id, "Wrong patient")
    amending = archive.load(case.id).case
    sign(saved(archive, amending, replace(amending, details=OTHERS)))
    erase_patient(archive, "B-2")
    assert traces("vxly_pap", "ward7", "vexley", "qv.tif") == []
    assert not verify(archive).faults
    assert relocate(archive, case.id, archive.load(case.id).case.slides[0], new)


def test_a_scan_goes_with_its_case_and_a_damaged_one_is_not_used(archive, case):
    with archive.database.writing() as db:
        db.run(update(tables.scans).values(scan=SCAN + b"oops"))
    assert kept_scan(archive, case.id, case.slides[0].key) is None
    archive.bin(case.id)
    empty_bin(archive, [case.id])
    with archive.database.reading() as db:
        assert db.value(select(func.count()).select_from(tables.scans)) == 0


def test_a_case_file_has_no_path_and_without_identifiers_no_slide(archive, case, path, tmp_path):
    def exported(name, identifiers):
        export_case(archive, case.id, tmp_path / name, identifiers=identifiers)
        with ZipFile(tmp_path / name) as bundle:
            return bundle.read("case.json").decode()

    named, nameless = exported("with", True), exported("without", False)
    assert "ward7" not in named + nameless
    for trace in ("vxly_pap", case.slides[0].key):
        assert trace in named
        assert trace not in nameless
    imported = archive.load(import_case(archive, tmp_path / "with").case_id).case
    assert imported.slides == (replace(case.slides[0], path=""),)
    assert relocate(archive, imported.id, imported.slides[0], path).key == imported.fields[0].slide


@pytest.mark.sqlite_only
def test_no_path_is_taken_from_a_case_file_and_no_field_without_its_slide(archive, case, tmp_path):
    export_case(archive, case.id, tmp_path / "sent", identifiers=True)

    def imported(**changes):
        with ZipFile(tmp_path / "sent") as sent, ZipFile(tmp_path / "changed", "w") as changed:
            for name in sent.namelist():
                data = sent.read(name)
                if name == "case.json":
                    (parsed := json.loads(data))["content"]["slides"][0] |= changes
                    data = json.dumps(parsed)
                changed.writestr(name, data)
        return archive.load(import_case(archive, tmp_path / "changed").case_id).case

    assert imported(path=str(tmp_path / "a.svs")).slides[0].path == ""
    with pytest.raises(InputError, match="its slides do not match its fields"):
        imported(key="another")
