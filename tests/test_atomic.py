import sys

import pytest

from xcyt.atomic import replacing
from xcyt.errors import XcytError


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with replacing(tmp_path / "a.csv") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "a.csv").touch(mode=0o600)
    (tmp_path / "link.csv").symlink_to("a.csv")
    with replacing(tmp_path / "link.csv") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "a.csv").read_text() == "new"
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["no folder/a.csv", "."])
def test_a_fault_names_the_file_that_was_asked_for(name, tmp_path):
    with pytest.raises(XcytError) as fault, replacing(tmp_path / name):
        pass
    assert str(fault.value).startswith(f"{tmp_path / name}: cannot be written")
