"""A case's folder, dropped on the window."""

import pytest

from tools.testing.case_folders import fill, mixed, picture
from xcyt.nuclei.nucleus import Exclusion


@pytest.mark.parametrize("seed", range(8))
def test_each_file_is_opened_or_named(user, message, tmp_path, seed):
    paths, good, _ = fill(tmp_path / "case", mixed(seed))
    user.drop(tmp_path / "case")
    named = message()
    assert sorted(each.field.name for each in user.workspace.case.fields) == good
    assert all(path.name in named for path in paths if path.name not in good)


def test_nuclei_in_two_overlapping_pictures_count_once(user, tmp_path):
    picture("PNG")(tmp_path / "a.png")
    picture("JPEG")(tmp_path / "b.jpg", 9)
    user.window.detection.automatic = True
    user.drop(tmp_path)
    nuclei = [nucleus for each in user.workspace.case.fields for nucleus in each.nuclei]
    repeated = sum(nucleus.excluded is Exclusion.REPEATED for nucleus in nuclei)
    assert repeated > 12
    assert user.workspace.assessment.nuclei == pytest.approx(repeated, abs=3)

    first = max(user.workspace.assessment.fields, key=lambda each: each.nuclei)
    user.workspace.show(first.field_id)
    user.window.commands["case.remove_field"].trigger()
    (left,) = user.workspace.case.fields
    assert Exclusion.REPEATED not in {nucleus.excluded for nucleus in left.nuclei}
