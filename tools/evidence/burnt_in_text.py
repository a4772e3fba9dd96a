"""Prints how much burnt-in text an export without identifiers keeps: docs/evidence/archive.md.

XCYT_REFERENCE_DATA=FOLDER python -m tools.evidence.burnt_in_text
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tools.evidence.markdown import print_table
from tools.testing.captions import Caption, captioned, letters_left
from xcyt.archive.burnt_in_text import without_text
from xcyt.arrays import Pixels
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.geometry import centroid

_SETS = ("aspirates", "cytology/images", "laboratories/cric", "laboratories/ucsb", "wisconsin")
_EACH = 8
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_CAPTIONS = {
    "Black, 10 px": Caption(size_px=10),
    "Black, 20 px": Caption(),
    "Black, 60 px": Caption(size_px=60),
    "Black on a white plate": Caption(plate=_WHITE),
    "White on a black plate": Caption(ink=_WHITE, plate=_BLACK),
    "Red": Caption(ink=(220, 0, 0)),
    "Yellow": Caption(ink=(255, 255, 0)),
    "White": Caption(ink=_WHITE),
    "Mid grey": Caption(ink=(120, 120, 120)),
    "Black, upright": Caption(degrees=90),
    "Black, aslant": Caption(degrees=30),
    "Black, two initials": Caption(text="QV"),
    "Black, five letters": Caption(text="Tests"),
}


def main() -> None:
    pictures = list(_pictures(Path(os.environ["XCYT_REFERENCE_DATA"])))
    header = ("Caption", "Letters left", f"Pictures with any left, of {len(pictures)}")
    print_table(header, ((name, *_left(pictures, each)) for name, each in _CAPTIONS.items()))
    patches = [(without_text(each) != each).any(axis=2) for each in pictures]
    hidden = [
        patch[int(y), int(x)]
        for each, patch in zip(pictures, patches, strict=True)
        for x, y in (centroid(n.outline) for n in detect(Field(pixels=each)) if not n.excluded)
    ]
    print(
        f"With no caption, {sum(map(np.any, patches))} get a patch, over at most "
        f"{max(map(np.mean, patches)):.1%} of the picture, and over {sum(hidden)} of the "
        f"{len(hidden):,} nuclei that count."
    )


def _pictures(data: Path) -> Iterator[Pixels]:
    for name in _SETS:
        paths = sorted(p for p in (data / name).rglob("*") if p.suffix in (".jpg", ".png", ".gif"))
        for path in paths[:: -max(1, len(paths) // _EACH)][:_EACH]:
            yield read_field(path).pixels


def _left(pictures: list[Pixels], caption: Caption) -> tuple[str, int]:
    shares = []
    for seed, pixels in enumerate(pictures):
        marked, letters = captioned(pixels, caption, seed)
        shares.append(letters_left(letters, marked, without_text(marked)))
    return f"{np.mean(shares):.1%}", int(np.count_nonzero(shares))


if __name__ == "__main__":
    main()
