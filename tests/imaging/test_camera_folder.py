from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from xcyt.errors import InputError
from xcyt.imaging.camera_folder import FolderWatch


def encoded(kind="PNG", seed=0):
    file = BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (90, 120, 3), "u1")).save(
        file, kind
    )
    return file.getvalue()


@pytest.fixture
def after(tmp_path):
    """Polls a watch on `tmp_path` now, and again so many seconds later."""
    (tmp_path / "earlier.png").write_bytes(encoded(seed=1))
    now = [0.0]
    watch = FolderWatch(tmp_path, clock=lambda: now[0])

    def after(seconds):
        watch.poll()
        now[0] += seconds
        return watch.poll()

    return after


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP"])
def test_a_picture_arrives_only_once_it_is_whole_and_still(kind, after, tmp_path):
    path, data = tmp_path / f"new.{kind}", encoded(kind)
    path.write_bytes(data[: len(data) // 2])
    assert after(5) == []
    path.write_bytes(data)
    assert after(0.2) == []
    [arrival] = after(1)
    assert (arrival.path, arrival.fault, arrival.thumbnail.shape) == (path, None, (90, 120, 3))
    assert after(1) == [arrival]


def test_a_file_that_never_becomes_a_picture_is_reported(after, tmp_path):
    (tmp_path / "new.png").write_bytes(encoded()[:500])
    [arrival] = after(11)
    assert arrival.fault.startswith("new.png: it is damaged or cut short")


def test_a_name_that_is_used_again_is_a_new_arrival(after, tmp_path):
    (tmp_path / "earlier.png").write_bytes(encoded("JPEG"))
    [first] = after(2)
    (tmp_path / "earlier.png").write_bytes(encoded("BMP"))
    [second] = after(2)
    assert second is not first
    (tmp_path / "earlier.png").unlink()
    assert after(2) == []


def test_a_days_subfolder_is_watched_and_other_files_are_not(after, tmp_path):
    (tmp_path / "today").mkdir()
    for name in ("today/a.png", "._a.png", "a.png.part"):
        (tmp_path / name).write_bytes(encoded())
    assert [arrival.path for arrival in after(20)] == [tmp_path / "today/a.png"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone: .*(No such|not found|cannot find)"):
        FolderWatch(tmp_path / "gone")


def test_an_old_picture_is_not_new_when_renamed_or_copied(after, tmp_path):
    (tmp_path / "copy.png").write_bytes((tmp_path / "earlier.png").read_bytes())
    [copy] = after(2)
    (tmp_path / "filed").mkdir()
    (tmp_path / "earlier.png").rename(tmp_path / "filed/renamed.png")
    renamed, _ = sorted(after(2), key=lambda arrival: arrival is copy)
    assert all("is not new" in each.fault and each.thumbnail is None for each in (copy, renamed))
