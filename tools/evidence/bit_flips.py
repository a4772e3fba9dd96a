"""Flips one bit of an archive at a time, and checks that a backup fails whenever a reader does.

python -m tools.evidence.bit_flips --detected 500
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from tools.build.archive_fixture import build, contents
from xcyt.archive.backups.backup import back_up
from xcyt.archive.patients import cases_of
from xcyt.archive.store import Archive
from xcyt.errors import XcytError


def flip(folder: Path, detected: int, seed: int) -> Counter[str]:
    """What came of each flip, until a reader has `detected` so many.

    Raises AssertionError if a backup succeeds although a reader fails, or if one that fails
    harms the earlier backup.
    """
    random, outcomes = np.random.default_rng(seed), Counter[str]()
    build(folder / "sound")
    home, backup = folder / "home", folder / "yesterday.xcytbackup"
    with Archive(sound_home := folder / "sound" / "home") as archive:
        expected = _read(archive)
        back_up(archive, backup)
    yesterday = backup.read_bytes()
    files = [sound_home / "archive.sqlite", *sound_home.glob("archive.images/*")]
    # Most zeros are a page's unused space.
    places = [(path, n) for path in files for n in np.flatnonzero(np.fromfile(path, np.uint8))]
    while outcomes["detected by a reader"] < detected:
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(sound_home, home)
        path, place = places[random.integers(len(places))]
        data = bytearray(path.read_bytes())
        data[place] ^= 1 << int(random.integers(8))
        (home / path.relative_to(sound_home)).write_bytes(data)
        try:
            with Archive(home) as archive:
                seen = "unseen by a reader" if _read(archive) == expected else "read as other text"
        except XcytError:
            seen = "detected by a reader"
        try:
            with Archive(home) as archive:
                back_up(archive, backup)
        except XcytError:
            assert backup.read_bytes() == yesterday, "a failed backup harmed the last"
            outcomes[f"{seen}, and the backup refused"] += 1
        else:
            assert seen != "detected by a reader", f"a backup hid a flip at {path.name}:{place}"
            backup.write_bytes(yesterday)
        outcomes[seen] += 1
    return outcomes


def _read(archive: Archive) -> object:
    """All that the window could ask for."""
    ids = archive.search()
    opinions = [archive.opinions(case_id) for case_id in ids]
    others = archive.entries(ids), cases_of(archive, "TEST-1"), archive.people.all(), opinions
    return contents(archive), others


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detected", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as name:
        for outcome, count in sorted(flip(Path(name), **vars(parser.parse_args())).items()):
            print(f"{outcome}: {count}")
