"""How a scan agrees with `detect`, ranks a cancer, and biases a sample.

python -m tools.evidence.slides agreement SLIDE...
python -m tools.evidence.slides ranking [--seed N]      about 5 minutes of one core
python -m tools.evidence.slides sampling [--seed N]     about 5
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from tools.evidence import rendered_slides as rendered
from tools.evidence.markdown import print_table
from tools.testing.slides import PATCH_PX, UM_PER_PX
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.arrays import Floats
from xcyt.assessment import assess
from xcyt.assessment.references import basis_of
from xcyt.assessment.sampling import sample_length
from xcyt.diagnosis.diagnose import diagnose
from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.imaging.slide import Slide
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.nucleus import Exclusion
from xcyt.nuclei.overlap import same_nucleus
from xcyt.statistics.columns import FEATURES, VALUES
from xcyt.statistics.from_nuclei import largest_area
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder
from xcyt.workflows.scan import TYPES, Scan, scan_slide

_BENIGN_NUCLEI, _SLIDES, _OF_EACH_KIND, _SHOWN = 20_000, 4, 5, 5
_PLANTED = {
    "20 cancer cells": (rendered.sample("malignant"), 20),
    "20 borderline cells": (rendered.sample("borderline"), 20),
    "20 cells of a small-celled cancer": (rendered.sample("malignant", radius_um=4.3), 20),
    "One cancer cell": (rendered.sample("malignant"), 1),
}
_PATIENTS, _PATCHES, _PICKED = 20, 9, 2


def agreement(paths: Sequence[Path]) -> None:
    header = ["Slide", "Fields", "`detect`", "Scan", "Doubtful", "Found", "Found, of the whole"]
    rows = (row for path in paths for row in _agreement(Slide(path)))
    print_table([*header, "Same type", "Found twice"], rows)


def _agreement(slide: Slide) -> Iterator[list[str]]:
    nuclei = scan_slide(slide).nuclei
    ours = list(nuclei.outlines())
    for side in (1024, 2048):
        theirs = [
            replace(nucleus, outline=nucleus.outline + np.array([x, y]))
            for y, x in product(range(0, slide.height, side), range(0, slide.width, side))
            for nucleus in detect(calibrated(slide.field(slide.region(x, y, side, side)), None))
        ]
        found, own, overlaps = same_nucleus([each.outline for each in theirs], ours)
        whole = {at for at, each in enumerate(theirs) if each.excluded is not Exclusion.CUT}
        close = zip(found[overlaps > 0.5].tolist(), own[overlaps > 0.5].tolist(), strict=True)
        alike = {a: theirs[a].cell_type is TYPES[nuclei.types[b]] for a, b in close if a in whole}
        yield [
            slide.name,
            f"{side} px",
            *(f"{count:,}" for count in (len(theirs), len(ours), nuclei.doubtful.sum())),
            f"{len(set(found)) / len(theirs):.1%}",
            f"{len(alike) / len(whole):.1%}",
            f"{np.mean(list(alike.values())):.1%}",
            str(len(same_nucleus(ours, ours)[0])),
        ]


def ranking(folder: Path, seed: int) -> None:
    """The benign patches are shared, but turned and shuffled; each slide has its own cancers."""
    benign = rendered.benign_patches(_BENIGN_NUCLEI, seed)
    ranks: dict[str, list[int]] = {name: [] for name in _PLANTED}
    biases = []
    for number in range(_SLIDES):
        own, names = 1000 * seed + 100 * number, [*_PLANTED] * _OF_EACH_KIND
        planted = [rendered.cancer_patch(*_PLANTED[n], own + at) for at, n in enumerate(names)]
        turns = np.random.default_rng(own).integers(4, size=len(benign)).tolist()
        patches = [*(pixels for pixels, _ in planted), *map(np.rot90, benign, turns)]
        corners = rendered.write_shuffled(folder / "slide.tif", patches, own)
        scan = scan_slide(Slide(folder / "slide.tif"))
        offsets = scan.nuclei.centres[:, None] - corners
        patch_of = ((offsets >= 0) & (offsets < PATCH_PX)).all(axis=2).argmax(axis=1)
        is_benign = patch_of >= len(planted)
        # Each is ranked with the others taken out, as the slide's only one.
        for at, (name, (_, centres)) in enumerate(zip(names, planted, strict=True)):
            alone = replace(scan, nuclei=scan.nuclei[is_benign | (patch_of == at)])
            ranks[name].append(_rank_of(alone, centres + corners[at]))
        biases.append(
            [
                _biases(replace(scan, nuclei=scan.nuclei[is_benign & (patch_of < last)]))
                for last in (len(planted) + 8, len(planted) + 80, len(patches))
            ]
        )
    print_table(
        ["Among 20,000 benign nuclei", f"In the first {_SHOWN}", "First", "Worst rank"],
        (
            [name, f"{sum(r <= _SHOWN for r in found)} of {len(found)}", found.count(1), max(found)]
            for name, found in ranks.items()
        ),
    )
    print_table(
        ["Benign nuclei", "Taken as any other nuclei", "As the worst of the slide's"],
        (
            [f"{count:,.0f}", *(f"{ratio:.2f}" for ratio in ratios)]
            for count, *ratios in np.mean(biases, axis=0)
        ),
    )


def _rank_of(scan: Scan, centres: Floats) -> int:
    """Of the first group that has a quarter of these cells; past the last if none has."""
    apart = np.linalg.norm(scan.nuclei.centres[:, None] - centres, axis=2).min(axis=1)
    counts = Counter(scan.groups.ranks[apart < 3 / UM_PER_PX].tolist())
    enough = (rank for rank, count in counts.items() if rank and count >= len(centres) / 4)
    return min(enough, default=len(scan.groups) + 1)


def _biases(scan: Scan) -> list[float]:
    """The nuclei, then the sample's largest area over a random field's, bare and corrected."""
    counted = [group.counted for group in scan.groups[:40]]
    features = scan.nuclei.features[:, : len(FEATURES)].astype(float)

    def largest(chosen: np.ndarray, widened: float = 1) -> float:
        taken = features[chosen & scan.nuclei.counted]
        return largest_area(taken, widened * len(taken))

    places = scan.nuclei.centres // PATCH_PX @ (1, 1000)
    full = (places == place for place, count in Counter(places.tolist()).items() if count > 30)
    usual = np.median([largest(each) for each in full])
    ranks = scan.groups.ranks
    length = sample_length(counted) or 40
    sample = (ranks > 0) & (ranks <= length)
    widened = len(scan.groups) / length
    return [len(scan.nuclei), largest(sample) / usual, largest(sample, widened) / usual]


def sampling(folder: Path, seed: int) -> None:
    """One laboratory's patients, each as a scanned slide and as fields taken at random from it.

    Its cancers are of low grade, since any sample tells the usual rendered ones from benign cells.
    """
    kinds = {"benign": Confirmed.BENIGN, "malignant": Confirmed.MALIGNANT}
    rng = np.random.default_rng([seed, 4])
    for count, (kind, patient) in enumerate(product(kinds, range(_PATIENTS))):
        usual = rendered.sample("benign" if kind == "benign" else "borderline", nuclei=45)
        own = replace(
            usual,
            radius_um=usual.radius_um * rng.lognormal(0, 0.13),
            chromatin=usual.chromatin * rng.lognormal(0, 0.15),
        )
        seeds = 100_000 * seed + 100 * count + np.arange(_PATCHES)
        patches = [rendered.patch(rendered.varied(own, at), at)[0] for at in seeds.tolist()]
        (scanned := folder / "scanned" / kind).mkdir(parents=True, exist_ok=True)
        (picked := folder / "picked" / kind / f"{patient:02}").mkdir(parents=True)
        rendered.write_shuffled(scanned / f"{patient:02}.tif", patches, count)
        for at in range(_PICKED):
            Image.fromarray(patches[at]).save(picked / f"{at}.jpg", quality=85)

    with Archive(folder / "home") as archive:
        fitted = {}
        for way in ("picked", "scanned"):
            profile = profiles.create(archive, Profile(name=way, um_per_px=UM_PER_PX))
            for kind, diagnosis in kinds.items():
                profile = add_folder(archive, profile, folder / way / kind, diagnosis).profile
            fitted[way] = profile
        rows = [_calls(archive, fitted[a], fitted[b]) for a, b in product(fitted, repeat=2)]
    header = ["References", "Cases", "Benign, unguarded", "Cancers, unguarded", "Benign", "Cancers"]
    print("Calls are benign / indeterminate / malignant / withheld.\n")
    print_table(header, rows)
    for name in ("mean_area", "largest_area", "mean_texture"):
        picked_values, scanned_values = (
            np.array([r.values[VALUES.index(name)] for r in each.references if not r.malignant])
            for each in fitted.values()
        )
        print(f"Benign {name}, scanned over picked: {np.mean(scanned_values / picked_values):.2f}")


def _calls(archive: Archive, judging: Profile, judged: Profile) -> list[str]:
    """With each patient held out: from the statistics alone, and as Xcyt assesses the case."""
    tallies: dict[tuple[bool, ...], Counter[object]] = {
        key: Counter() for key in product((False, True), repeat=2)
    }
    for same_patient, reference in zip(judging.references, judged.references, strict=True):
        others = judging.without([same_patient.case_id])
        basis = basis_of(others.references, others.name)
        (call,) = diagnose(basis, np.array([reference.values]), pictures=True).calls
        tallies[False, reference.malignant][call] += 1
        diagnosis = assess(replace(archive.load(reference.case_id).case, profile=others)).diagnosis
        tallies[True, reference.malignant][diagnosis and diagnosis.call] += 1
    calls = ("benign", "indeterminate", "malignant", None)
    cells = (" / ".join(str(tally[call]) for call in calls) for tally in tallies.values())
    return [judging.name, judged.name, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("agreement", "ranking", "sampling"))
    parser.add_argument("slides", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.part == "agreement":
        agreement(arguments.slides)
        return
    with TemporaryDirectory() as folder:
        (ranking if arguments.part == "ranking" else sampling)(Path(folder), arguments.seed)


if __name__ == "__main__":
    main()
