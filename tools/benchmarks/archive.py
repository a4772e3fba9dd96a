"""Times the archive with 10,000 cases, and an edit of a case with 5,000 nuclei."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.testing.random_cases import random_case, random_nucleus
from xcyt.archive.backups.backup import back_up
from xcyt.archive.erasure import erase_patient
from xcyt.archive.store import Archive
from xcyt.archive.worklist import SortOrder
from xcyt.arrays import Pixels
from xcyt.case import Case, Details
from xcyt.imaging.field import Field

CASES = 10_000
_SYLLABLES = ("an", "be", "ca", "do", "é", "fi", "go", "ha", "li", "mü", "no", "ra", "son", "ti")


def timings() -> Iterator[Timing]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, Archive(Path(folder) / "home") as archive:
        _fill(archive, random)
        work = f"Search {CASES:,} cases, slowest text and order"
        yield Timing(work=work, value=slowest_search(archive), target=50)
        for width, height, nuclei in ((640, 480, 20), (2560, 1920, 500), (5472, 3648, 5000)):
            case = random_case(random, nuclei)
            field = Field(pixels=_picture(random, width, height))
            case = case.with_outlined(replace(case.fields[0], field=field))
            yield from _one_case(archive, case, random)
        start = time.perf_counter()
        back_up(archive, Path(folder) / "backup")
        middle = time.perf_counter()
        erase_patient(archive, "P000001")
        end = time.perf_counter()
        yield Timing(work=f"Back up {CASES:,} small cases", value=middle - start, unit="s")
        yield Timing(work=f"Erase a patient among {CASES:,} cases", value=end - middle, unit="s")


def _fill(archive: Archive, random: np.random.Generator) -> None:
    """Cases of 20 nuclei. They share one picture, since each is a file found by its name."""
    pattern = random_case(random, nuclei=20)
    for number in range(CASES):
        details = random_details(random, number)
        archive.save(None, Case(fields=pattern.fields, profile=pattern.profile, details=details))


def random_details(random: np.random.Generator, number: int) -> Details:
    name = " ".join("".join(random.choice(_SYLLABLES, 3)).title() for _ in range(2))
    return Details(patient_id=f"P{number:06}", patient_name=name, accession=f"C{number}")


def slowest_search(archive: Archive) -> float:
    """Milliseconds to the worklist's first screen: the first 2,000 ids, and 40 of their lines."""

    def first_screen(text: str, order: SortOrder) -> float:
        ids = partial(archive.search, text, order=order, limit=2000)
        return milliseconds(lambda: archive.entries(ids()[:40]))

    texts = ("", "a", "mu son", "p000001")
    return max(first_screen(text, order) for text in texts for order in SortOrder)


def _one_case(archive: Archive, case: Case, random: np.random.Generator) -> Iterator[Timing]:
    outlined = case.fields[0]
    megapixels = outlined.field.width * outlined.field.height / 1e6
    size = f"{len(outlined.nuclei):,} nuclei, {megapixels:.1f} megapixels"
    archive.save(None, case)
    opening = milliseconds(lambda: archive.load(case.id))
    yield Timing(work=f"Load a case among {CASES:,}: {size}", value=opening, target=200)
    times = []
    for _ in range(100):
        nuclei = list(case.fields[0].nuclei)
        nuclei.insert(random.integers(len(nuclei)), random_nucleus(random))
        before, case = case, case.with_nuclei(outlined.id, tuple(nuclei))
        start = time.perf_counter()
        archive.save(before, case)
        times.append(1000 * (time.perf_counter() - start))
    slow = float(np.percentile(times, 95))
    yield Timing(work=f"Commit one outline, 95th percentile: {size}", value=slow)


def _picture(random: np.random.Generator, width: int, height: int) -> Pixels:
    """Blotches under a camera's noise, which compress as poorly as a smear."""
    blotches = random.integers(60, 230, (height // 12, width // 12, 3), dtype=np.uint8)
    noise = random.integers(0, 6, (height, width, 3), dtype=np.uint8)
    return (cv2.resize(blotches, (width, height)) + noise).astype(np.uint8)


if __name__ == "__main__":
    show(timings())
