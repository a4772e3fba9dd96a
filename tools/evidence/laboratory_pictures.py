"""Repeats the figures of docs/evidence/laboratory.md that go through pictures.

    XCYT_REFERENCE_DATA=FOLDER python -m tools.evidence.laboratory_pictures

Rendered laboratories photograph the same synthetic specimens in different ways. The real
pictures are the two original fields and the calibrated carcinoma fields of the reference data.
"""

import csv
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from tools.build.samples import SAMPLES
from tools.evidence.markdown import print_table
from tools.smear import GIEMSA, HAEMATOXYLIN_EOSIN, Microscope, Specimen, render
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.arrays import Floats
from xcyt.assessment import Assessment
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.profile import WISCONSIN, Profile, calibrated
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.workflows.analyze import analyze
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder

LABORATORIES = {
    "0.31 µm, Papanicolaou": Microscope(),
    "0.17 µm, Giemsa": Microscope(um_per_px=0.17, stain=GIEMSA),
    "0.5 µm, H&E, JPEG 85": Microscope(um_per_px=0.5, stain=HAEMATOXYLIN_EOSIN, jpeg_quality=85),
    "0.25 µm, pale, dim": Microscope(um_per_px=0.25, stain_depth=0.7, exposure=0.7),
    "0.4 µm, blurred, JPEG 60": Microscope(um_per_px=0.4, blur_um=0.45, jpeg_quality=60),
}
_COMPARED = ("mean_radius", "mean_area", "mean_texture", "mean_smoothness")

Slide = tuple[Specimen, int]
"""A specimen and the seed that lays it out."""


def typical(kind: str) -> Specimen:
    """One of the samples, on a smaller field."""
    return replace(SAMPLES[kind][0], width_um=190, height_um=140, nuclei=28)


def slides(kind: str, count: int, *, seed: int) -> list[Slide]:
    """Specimens like one of the samples, whose size varies between cases as in the cohort."""
    generator = np.random.default_rng(seed)
    usual = typical(kind)
    return [
        (
            replace(
                usual,
                radius_um=usual.radius_um * generator.lognormal(0, 0.13),
                chromatin=usual.chromatin * generator.lognormal(0, 0.15),
            ),
            1000 * seed + number,
        )
        for number in range(count)
    ]


def photograph(folder: Path, specimens: Sequence[Slide], microscope: Microscope) -> Path:
    """A folder of pictures that state no scale, as an old camera's would."""
    folder.mkdir()
    for number, (specimen, seed) in enumerate(specimens):
        pixels, _ = render(specimen, microscope, seed)
        Image.fromarray(pixels).save(folder / f"{number:02}.png", compress_level=1)
    return folder


def calls_in(
    microscope: Microscope, references: Sequence[Slide], specimens: Sequence[Slide]
) -> tuple[Profile, list[Call | None]]:
    """Set up a laboratory from its references alone, with no microns, and call the specimens."""
    with TemporaryDirectory() as scratch, Archive(Path(scratch, "archive")) as archive:
        folder = photograph(Path(scratch, "benign"), references, microscope)
        profile = profiles.create(archive, "rendered")
        profile = add_folder(archive, profile, folder, Confirmed.BENIGN).profile
    fields = (Field(pixels=render(specimen, microscope, seed)[0]) for specimen, seed in specimens)
    return profile, [call_of(analyze([field], profile=profile)[1]) for field in fields]


def call_of(assessment: Assessment) -> Call | None:
    return assessment.diagnosis.call if assessment.diagnosis else None


def carcinoma_calls(data: Path) -> Iterator[tuple[str, Call | None]]:
    """Each real carcinoma field, detected and assessed with only its stated microns."""
    with (data / "cytology" / "manifest.csv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest):
            field = read_field(data / "cytology" / "images" / row["file"])
            scaled = calibrated(field, None, um_per_px=float(row["um_per_px"]))
            yield row["file"], call_of(analyze([scaled])[1])


def enlargement_errors(image: Path, *, detected: bool = False) -> dict[str, float]:
    """An original field enlarged twice at 0.15 µm, against itself at 0.3 µm."""
    found = []
    for zoom in (1, 2):
        field, outlines = _zoomed(image, zoom)
        scaled = calibrated(field, None, um_per_px=0.3 / zoom)
        found.append(analyze([scaled], None if detected else [outlines])[1].statistics or {})
    return {name: found[1][name] / found[0][name] - 1 for name in _COMPARED}


def _zoomed(image: Path, zoom: float) -> tuple[Field, list[Floats]]:
    """An original field and its rough outlines, as another objective would show them."""
    how = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    pixels = cv2.resize(read_field(image).pixels, None, fx=zoom, fy=zoom, interpolation=how)
    rough = read_outlines(image.with_suffix(".rough.geojson")).nuclei
    return Field(pixels=np.asarray(pixels, np.uint8)), [zoom * each.outline for each in rough]


def rendered_laboratories() -> None:
    benign, cancers = slides("benign", 15, seed=1), slides("malignant", 15, seed=2)
    every, rows = [], []
    for number, (name, microscope) in enumerate(LABORATORIES.items()):
        profile, calls = calls_in(
            microscope, slides("benign", 20, seed=10 + number), benign + cancers
        )
        every.append(calls)
        error = (profile.cohort_px_per_px or 0) * Microscope().um_per_px / microscope.um_per_px - 1
        tallies = (
            ", ".join(str(part.count(call)) for call in (*Call, None))
            for part in (calls[: len(benign)], calls[len(benign) :])
        )
        rows.append([name, f"{error:+.1%}", *tallies])
    print_table(["Laboratory", "Scale error", "Benign: B, I, M, none", "Cancers: the same"], rows)
    by_specimen = [set(calls) for calls in zip(*every, strict=True)]
    same = sum(len(calls) == 1 for calls in by_specimen)
    opposite = sum({Call.BENIGN, Call.MALIGNANT} <= calls for calls in by_specimen)
    print(f"Of {len(by_specimen)} specimens, {same} got one call in every laboratory.")
    print(f"{opposite} were called benign in one and malignant in another.")


def real_pictures(data: Path) -> None:
    tally = Counter(
        ("neuroendocrine" if name.startswith("net") else "breast", str(call))
        for name, call in carcinoma_calls(data)
    )
    print("Carcinoma fields at their stated scale:", dict(sorted(tally.items())))
    for image in sorted((data / "wisconsin" / "images").glob("*.gif")):
        for detected in (False, True):
            errors = enlargement_errors(image, detected=detected)
            words = ", ".join(f"{name} {error:+.1%}" for name, error in errors.items())
            print(f"{image.name} enlarged, {'detected' if detected else 'rough outlines'}: {words}")
        for zoom in (0.5, 1, 2):
            field, outlines = _zoomed(image, zoom)
            call = call_of(analyze([field], [outlines], profile=WISCONSIN)[1])
            print(f"{image.name} at {zoom} times its size, taken for the cohort's: {call}")


def main() -> None:
    if data := os.environ.get("XCYT_REFERENCE_DATA"):
        real_pictures(Path(data))
    rendered_laboratories()


if __name__ == "__main__":
    main()
