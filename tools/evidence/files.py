"""Prints the rates of docs/evidence/files.md, on real labelled fields.

XCYT_REFERENCE_DATA=FOLDER python -m tools.evidence.files
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tools.evidence.markdown import print_table
from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.imaging.scale import UNKNOWN
from xcyt.imaging.scenes import Stack, fields_of
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.formats import checked_on, read_unchecked
from xcyt.nuclei.geometry import area, centroid
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.nuclei.overlap import same_nucleus
from xcyt.nuclei.repeats import CountedNuclei, without_repeats

_SETS = ("tnbc", "dsb2018", "bttfa")
_CELL = 1.8
"""A whole cell is stood in for by its nucleus's outline, this many times as wide."""
_BLURS_PX = (6, 3, 1.5, 0, 1.5, 3)


def main() -> None:
    data = Path(os.environ["XCYT_REFERENCE_DATA"])
    shapes = ("Set", "Nuclei", "Passed over or greyed", "Of the large ones", "Files refused")
    cells = ("One cell greyed", "Files of cells refused")
    print_table(shapes + cells, (_shapes(data, name) for name in _SETS))
    header = ("Set", "Stacks", "Sharpest plane alone", "Pairs of fields", "Kept apart")
    folders = {name: data / "nuclei" / name / "images" for name in _SETS}
    folders["cytology"] = data / "cytology" / "images"
    print_table(header, (_stacks(*each) for each in folders.items()))
    tiles = ("Pairs of tiles", "Nuclei in both", "Counted once", "Others left out")
    rows = (_tiles(*each, turned) for turned in (False, True) for each in folders.items())
    print_table(("Set", *tiles), rows)


def _labelled(data: Path, name: str) -> Iterator[tuple[Field, list[Nucleus], int]]:
    """Each field with seven or more nuclei, those that the file's rules keep, and the others."""
    for labels in sorted((data / "nuclei" / name / "labels").glob("*.png")):
        field = read_field(next((labels.parents[1] / "images").glob(f"{labels.stem}.*")))
        nuclei, reasons = read_unchecked(labels, field)
        if len(nuclei) >= 7:
            yield field, nuclei, reasons.total()


def _grown(nucleus: Nucleus) -> Nucleus:
    centre = centroid(nucleus.outline)
    return replace(nucleus, outline=(nucleus.outline - centre) * _CELL + centre)


def _kept(field: Field, nuclei: Sequence[Nucleus]) -> set[str] | None:
    """The ids of the nuclei that are neither passed over nor doubted; None if all are refused."""
    try:
        checked = checked_on(field, nuclei, Counter())
    except InputError:
        return None
    return {each.id for each in checked.nuclei if each.excluded is not Exclusion.UNSURE}


def _shapes(data: Path, name: str) -> list[str]:
    generator, tally = np.random.default_rng(0), Counter[str]()
    for field, nuclei, dropped in _labelled(data, name):
        kept = _kept(field, nuclei)
        tally.update(files=1, nuclei=len(nuclei) + dropped, refused=kept is None)
        tally["lost"] += dropped + (0 if kept is None else len(nuclei) - len(kept))
        areas = np.array([area(each.outline) for each in nuclei])
        large = [nuclei[at].id for at in np.flatnonzero(areas > 2.5 * np.median(areas))]
        tally.update(large=len(large), large_lost=len(set(large) - (kept or set())))
        one, *others = (nuclei[at] for at in generator.permutation(len(nuclei)))
        tally["one"] += one.id not in (_kept(field, [_grown(one), *others]) or ())
        tally["cells"] += _kept(field, [*map(_grown, nuclei)]) is None
    of_large = f"{tally['large_lost']} of {tally['large']}"
    of_files = [f"{tally[each]} of {tally['files']}" for each in ("refused", "one", "cells")]
    return [f"`{name}`", f"{tally['nuclei']:,}", str(tally["lost"]), of_large, *of_files]


def _fields(pictures: Sequence[Pixels]) -> list[Field]:
    """What a bare TIFF with these pages would give."""
    planes = [partial(Image.fromarray, pixels) for pixels in pictures]
    size = pictures[0].shape[1], pictures[0].shape[0]
    return fields_of([Stack(size=size, planes=planes, scale=UNKNOWN, focal=False)], "")


def _stacks(name: str, folder: Path) -> list[str]:
    generator = np.random.default_rng(0)
    pictures = [read_field(path).pixels for path in sorted(folder.iterdir())]

    def photographed(pixels: Pixels, blur_px: float) -> Pixels:
        blurred = cv2.GaussianBlur(pixels, (0, 0), blur_px) if blur_px else pixels
        return np.asarray((blurred + generator.normal(0, 2, pixels.shape)).clip(0, 255), np.uint8)

    stacks = (_fields([photographed(each, blur) for blur in _BLURS_PX]) for each in pictures)
    right = sum(
        [field.name for field in each] == [", plane 4 of 6 (the sharpest)"] for each in stacks
    )
    pairs = [pair for pair in pairwise(pictures) if pair[0].shape == pair[1].shape]
    apart = sum(len(_fields(pair)) == 2 for pair in pairs)
    return [f"`{name}`", *map(str, (len(pictures), right, len(pairs), apart))]


def _tiles(name: str, folder: Path, turned: bool) -> list[str]:
    generator, tally = np.random.default_rng(0), Counter[str]()
    others: list[CountedNuclei] = []
    paths = sorted(folder.iterdir())
    for path in paths[:: 1 + len(paths) // 25]:
        pixels = read_field(path).pixels[:1000, :1000]
        height, width = pixels.shape[:2]
        start, end = (round(share * width) for share in (0.42, 0.58))
        move, size = np.array([[1.0, 0, -start], [0, 1, -5]]), (width - start, height - 5)
        if turned:
            angle, zoom = generator.uniform((0, 0.9), (360, 1.1))
            size = (round(0.63 * min(width, height)),) * 2
            move = np.array(cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom))
            move[:, 2] += np.subtract(size, (width, height)) / 2
        tile = np.asarray(cv2.warpAffine(pixels, move, size), np.uint8)
        dimmer = 0.93 * tile + generator.normal(0, 2, tile.shape)
        packed = cv2.imencode(".jpg", dimmer.clip(0, 255).astype(np.uint8), [1, 85])[1]
        left = Field(pixels=pixels[:, :end].copy())
        right = Field(pixels=np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8))
        first, second = ([n for n in detect(tile) if not n.excluded] for tile in (left, right))
        back = cv2.invertAffineTransform(move)
        moved = [nucleus.outline @ back[:, :2].T + back[:, 2] for nucleus in second]
        both = set(same_nucleus(moved, [nucleus.outline for nucleus in first])[0].tolist())
        others.append(CountedNuclei(left, first))
        found = {at for at, n in enumerate(without_repeats(right, second, others)) if n.excluded}
        tally.update(pairs=1, both=len(both), once=len(both & found), wrong=len(found - both))
    counts = (str(tally[each]) for each in ("pairs", "both", "once", "wrong"))
    return [f"`{name}`" + ", turned" * turned, *counts]


if __name__ == "__main__":
    main()
