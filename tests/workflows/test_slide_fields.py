import json
from itertools import combinations

import numpy as np
import pytest

from tools.testing.slides import PATCH_PX, write_slide, write_smear_slide
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError
from xcyt.imaging.slide import Slide
from xcyt.workflows.analyze import analyze
from xcyt.workflows.slide_fields import overlap, suggest_fields


@pytest.fixture(scope="module")
def smear(tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / "smear.tif"
    return path, write_smear_slide(path, 2304)


def test_one_patch_of_cancer_in_a_benign_smear_comes_first(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "xcyt.workflows.slide_fields._CLOSE_LOOKS", 6
    )  # Far fewer than the slide has fields.
    cancer = write_smear_slide(tmp_path / "a.tif", 6000, seed=3)
    shares = []
    found = suggest_fields(
        Slide(tmp_path / "a.tif"), progress=lambda done, total: shares.append(done / total)
    )
    regions = [suggestion.field.region for suggestion in found]
    assert len(found) == 6
    assert overlap(regions[0], cancer)
    assert not any(overlap(*pair) for pair in combinations(regions, 2))
    assert [each.atypia for each in found] == sorted((each.atypia for each in found), reverse=True)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_raising_from_progress_cancels(smear):
    def cancel(done, total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        suggest_fields(Slide(smear[0]), progress=cancel)


def test_a_profile_of_another_objective_is_refused_before_the_scan(smear):
    with pytest.raises(InputError, match=r"smear\.tif.*profile"):
        suggest_fields(
            Slide(smear[0]), profile=Profile(name="20x", um_per_px=0.5), progress=pytest.fail
        )


@pytest.mark.parametrize(("level", "cause"), [(240, "is blank"), (5, "fluorescence")])
def test_a_slide_with_no_smear_says_so(level, cause, tmp_path):
    patch = np.full((PATCH_PX, PATCH_PX, 3), level, np.uint8)
    write_slide(tmp_path / "a.tif", [patch], np.zeros((2, 2), int), side=1500, um_per_px=0.25)
    with pytest.raises(InputError, match=rf"a\.tif .*{cause}"):
        suggest_fields(Slide(tmp_path / "a.tif"))


def test_analyze_lists_the_fields_that_it_took_from_a_slide(smear, cli):
    result = json.loads(cli("analyze", smear[0], "--json").out)
    assert len(result["fields"]) > 1
    assert all(field["name"].startswith("smear.tif at ") for field in result["fields"])
    assert result["sizes"]["largest_um"] > result["sizes"]["mean_um"]


def test_a_case_opens_whole_when_its_slide_has_gone(tmp_path):
    region = write_smear_slide(tmp_path / "a.tif", 1536)
    field = Slide(tmp_path / "a.tif").field(region)
    case, _ = analyze([field], [[]])
    with Archive() as archive:
        archive.save(None, case)
    (tmp_path / "a.tif").unlink()
    with Archive() as archive:
        [kept] = archive.load(case.id).case.fields
    np.testing.assert_array_equal(kept.field.pixels, field.pixels)
    assert (kept.field.region, kept.field.um_per_px) == (region, field.um_per_px)
