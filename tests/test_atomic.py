import sys
from contextlib import nullcontext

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


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_new_file_is_private(tmp_path):
    with replacing(tmp_path / "a.pdf") as temporary:
        temporary.write_bytes(b"%PDF")
    assert (tmp_path / "a.pdf").stat().st_mode & 0o777 == 0o600


KINDS = [
    b"%PDF-1.4\0",
    b"\x89PNG\0",
    b"SQLite format 3\0",
    b"a,b\n1,2",
    b'{"type": 1}',
    b"PK\3\4\0",
]


@pytest.mark.parametrize("old", KINDS)
@pytest.mark.parametrize("new", KINDS)
def test_no_file_replaces_one_of_another_kind(old, new, tmp_path):
    (path := tmp_path / "output").write_bytes(old)
    refused = nullcontext() if old == new else pytest.raises(XcytError, match="not replaced")
    with refused, replacing(path) as temporary:
        temporary.write_bytes(new + b" ")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [old + b" " * (old == new)]
