"""Repeats the figures of docs/evidence/laboratory.md that come from real pictures.

    XCYT_REFERENCE_DATA=FOLDER python -m tools.evidence.laboratories [--quick]

Each laboratory is set up from its folders as `xcyt profiles create` does. Each group of cases is
then judged by random references from the other groups. `--quick` leaves out the changed pictures.
"""

import csv
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from tools.evidence.markdown import print_table
from tools.evidence.reference_tables import Rates, rates
from tools.testing.measured_cases import relabelled
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.arrays import Pixels
from xcyt.assessment import assess
from xcyt.case import Case
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.profile import WISCONSIN, Profile, calibrated
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows.analyze import analyze, outlined_case
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder

_DEFINITE = (Call.BENIGN, Call.MALIGNANT)


def _magnified(pixels: Pixels, by: float) -> np.ndarray:
    """In the same frame: a weaker objective sees the field among its mirror images."""
    height, width = pixels.shape[:2]
    seen = cv2.resize(
        pixels, None, fx=by, fy=by, interpolation=cv2.INTER_CUBIC if by > 1 else cv2.INTER_AREA
    )
    top, left = (max(seen.shape[0] - height, 0) // 2, max(seen.shape[1] - width, 0) // 2)
    return np.pad(seen[top:, left:], ((0, height), (0, width), (0, 0)), "symmetric")[
        :height, :width
    ]


def _as_jpeg(pixels: Pixels) -> np.ndarray:
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


CHANGES: dict[str, Callable[[Pixels], np.ndarray]] = {
    "Half the magnification": lambda pixels: _magnified(pixels, 0.5),
    "Twice the magnification": lambda pixels: _magnified(pixels, 2),
    "Sharpened": lambda pixels: cv2.addWeighted(
        pixels, 2, cv2.GaussianBlur(pixels, (0, 0), 1.5), -1, 0
    ),
    "Blurred": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 1.5),
    "A third more light": lambda pixels: cv2.convertScaleAbs(pixels, alpha=4 / 3),
    "A third less light": lambda pixels: cv2.convertScaleAbs(pixels, alpha=2 / 3),
    "JPEG 70": _as_jpeg,
}


@dataclass(frozen=True, kw_only=True)
class Laboratory:
    """A profile of all of a laboratory's usable cases, with each reference's case and group.

    Attributes:
        refused: How many cases could not be references, and so get no call.
    """

    profile: Profile
    cases: list[Case]
    groups: list[str]
    refused: list[bool]

    def trials(
        self, repeats: int, *, each: int = 10, shuffled: bool = False
    ) -> Iterator[tuple[int, Profile]]:
        """Each case's number, `repeats` times, with a profile of references from other groups."""
        generator, references = np.random.default_rng(1), self.profile.references
        for group in sorted(set(self.groups)) * repeats:
            others = [
                at for at in generator.permutation(len(references)) if self.groups[at] != group
            ]
            chosen = [
                references[at]
                for side in (False, True)
                for at in [at for at in others if references[at].malignant == side][:each]
            ]
            profile = replace(self.profile, references=tuple(chosen))
            if shuffled:
                profile = relabelled(
                    profile, generator.permutation([one.malignant for one in chosen]).tolist()
                )
            yield from ((at, profile) for at, own in enumerate(self.groups) if own == group)

    def rates(self, repeats: int = 20, *, each: int = 10, shuffled: bool = False) -> Rates:
        trials = list(self.trials(repeats, each=each, shuffled=shuffled))
        calls = [call_of(self.cases[at], profile) for at, profile in trials]
        truth = [self.profile.references[at].malignant for at, _ in trials]
        return rates(
            calls + [None] * repeats * len(self.refused), np.array(truth + self.refused * repeats)
        )


def set_up(folder: Path) -> Laboratory:
    with (folder / "cases.csv").open(encoding="utf-8") as file:
        rows = {row["case"]: row for row in csv.DictReader(file)}
    owner = {
        path.name: path.parent.name if path.parent.name in rows else path.stem
        for path in folder.rglob("*.jpg")
    }
    refused: list[bool] = []
    with TemporaryDirectory() as scratch, Archive(Path(scratch)) as archive:
        profile = profiles.create(archive, Profile(name=folder.name))
        for diagnosis in Confirmed:
            added = add_folder(archive, profile, folder / diagnosis, diagnosis)
            profile = added.profile
            refused += [diagnosis is Confirmed.MALIGNANT] * len(added.refused)
        cases = [archive.load(case_id).case for case_id in profile.case_ids]
    groups = [rows[owner[case.fields[0].field.name]]["group"] for case in cases]
    return Laboratory(profile=profile, cases=cases, groups=groups, refused=refused)


def call_of(case: Case, profile: Profile | None) -> Call | None:
    diagnosis = assess(replace(case, profile=profile)).diagnosis
    return diagnosis.call if diagnosis else None


def changed_cases(case: Case, profile: Profile) -> Iterator[tuple[str, Case]]:
    """The case with its pictures changed and detected again, or with its nuclei changed."""
    for name, change in CHANGES.items():
        fields = [
            Field(pixels=np.ascontiguousarray(change(each.field.pixels))) for each in case.fields
        ]
        yield name, outlined_case(fields, profile=profile)
    first = case.fields[0]
    centre = np.array([first.field.width, first.field.height]) / 2
    turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    for times in (2, 6):
        radius = times * 12 / (first.field.cohort_px_per_px or 1)
        added = Nucleus(outline=centre + radius * np.c_[np.cos(turns), np.sin(turns)])
        nuclei = measured(first.field, (*first.nuclei, added))
        yield f"One more outline, {times} nuclei wide", case.with_nuclei(first.id, nuclei)
    yield (
        "Every field four times",
        replace(
            case,
            fields=tuple(
                replace(each, id=f"{each.id}{n}") for each in case.fields for n in range(4)
            ),
        ),
    )
    generator = np.random.default_rng(0)
    thinned = (
        replace(each, nuclei=tuple(n for n in each.nuclei if generator.random() < 0.25))
        for each in case.fields
    )
    yield "A quarter of the nuclei", replace(case, fields=tuple(thinned))


def reversals(laboratory: Laboratory, repeats: int = 5) -> dict[str, Counter[str]]:
    """For each change, what became of the calls that were definite and right."""
    by_case: dict[int, list[tuple[Profile, Call]]] = {}
    for at, profile in laboratory.trials(repeats):
        right = Call.MALIGNANT if laboratory.profile.references[at].malignant else Call.BENIGN
        if call_of(laboratory.cases[at], profile) is right:
            by_case.setdefault(at, []).append((profile, right))
    fates: dict[str, Counter[str]] = {}
    for at, trials in by_case.items():
        for name, case in changed_cases(laboratory.cases[at], laboratory.profile):
            for profile, right in trials:
                call = call_of(case, profile)
                fate = "same" if call is right else "opposite" if call in _DEFINITE else "neither"
                fates.setdefault(name, Counter())[fate] += 1
    return fates


def carcinoma_calls(data: Path) -> Iterator[Call | None]:
    """Each real carcinoma field by its microns, and cut to the cohort camera's frame."""
    with (data / "cytology" / "manifest.csv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest):
            field = read_field(data / "cytology" / "images" / row["file"])
            yield call_of(
                outlined_case([calibrated(field, None, um_per_px=float(row["um_per_px"]))]), None
            )
            frame = Field(pixels=np.ascontiguousarray(field.pixels[:400, :640]))
            yield call_of(outlined_case([frame], profile=WISCONSIN), WISCONSIN)


def print_originals(data: Path) -> None:
    for image in sorted((data / "wisconsin" / "images").glob("*.gif")):
        field, rough = read_field(image), read_outlines(image.with_suffix(".rough.geojson")).nuclei
        for name, outlines in (("rough outlines", [rough]), ("detected", None)):
            print(image.name, name, analyze([field], outlines, profile=WISCONSIN)[1].diagnosis)
        for name, change in CHANGES.items():
            changed = Field(pixels=np.ascontiguousarray(change(field.pixels)))
            print(f"  {name}: {call_of(outlined_case([changed], profile=WISCONSIN), WISCONSIN)}")


def main() -> None:
    data = Path(os.environ["XCYT_REFERENCE_DATA"])
    laboratories = {
        name: set_up(data / "laboratories" / name) for name in ("ucsb", "cric", "breakhis")
    }
    print_table(
        ["Pictures", "References", "Definite", "Wrong", "Withheld", "Cancers called benign"],
        [
            [
                name,
                words,
                *(f"{share:.1%}" for share in laboratory.rates(each=each, shuffled=shuffled)),
            ]
            for name, laboratory in laboratories.items()
            for words, each, shuffled in (
                ("10 and 10", 10, False),
                ("All", 99, False),
                ("Shuffled", 10, True),
            )
        ],
    )
    if "--quick" in sys.argv:
        return
    fates = [reversals(laboratories[name]) for name in ("ucsb", "cric")]
    print_table(
        ["Change", "Trials", "Same call", "No definite call", "Opposite call"],
        [
            [
                name,
                str(tally.total()),
                *(f"{tally[fate] / tally.total():.1%}" for fate in ("same", "neither", "opposite")),
            ]
            for name in fates[0]
            for tally in [sum((each.get(name, Counter()) for each in fates), Counter[str]())]
        ],
    )
    print("Carcinoma fields, by microns and as the cohort's:", dict(Counter(carcinoma_calls(data))))
    print_originals(data)


if __name__ == "__main__":
    main()
