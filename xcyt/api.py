"""The Python interface: files and profile names in, the library's own values out."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from os import PathLike
from pathlib import Path

from xcyt.archive.in_use import current_model
from xcyt.assessment import Assessment
from xcyt.errors import InputError, PassedOverWarning
from xcyt.imaging.field import Field
from xcyt.imaging.folder import case_files
from xcyt.nuclei import formats
from xcyt.nuclei.nucleus import Nucleus
from xcyt.progress import Progress
from xcyt.workflows import analyze as analysis
from xcyt.workflows.laboratory.profiles import find_profile, profiles_for
from xcyt.workflows.scan import Scan, scan_slide
from xcyt.workflows.scan.files import check_output, open_slide, write_scan


def open_field(
    path: str | Path, *, profile: str | None = None, um_per_px: float | None = None
) -> Field:
    """Read a picture, and set its scale by a profile or by microns.

    Raises:
        InputError: The file cannot be read, or its own scale contradicts the profile.
    """
    return analysis.open_field(path, profile=find_profile(profile), um_per_px=um_per_px)


def read_outlines(path: str | Path, field: Field | None = None) -> list[Nucleus]:
    """Read the nuclei in a file of outlines or a mask, checked against `field` if it is given.

    A `PassedOverWarning` counts the shapes that are not nuclei.
    """
    imported = formats.read_outlines(path, field)
    if imported.note:
        warnings.warn(f"{path}: {imported.note}", PassedOverWarning, stacklevel=2)
    return list(imported.nuclei)


def scan(
    slide: str | Path,
    *,
    output: str | Path | None = None,
    profile: str | None = None,
    um_per_px: float | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    so_far: Callable[[Scan], None] | None = None,
) -> Scan:
    """Find, type and measure every nucleus of a whole slide, as `xcyt scan` does.

    A `PassedOverWarning` says if part of the file is damaged.

    Args:
        output: A GeoJSON file to write every outline to.
        jobs: How many cores to use; by default those that there are, up to six.
        progress: Is given the steps done and in all; it may raise to cancel.
        so_far: Is given the results so far, now and then.

    Raises:
        InputError: The slide is unreadable or unsuitable, or its scale contradicts the profile.
    """
    if output:
        check_output(Path(output))
    found = scan_slide(
        open_slide(slide),
        profile=find_profile(profile),
        um_per_px=um_per_px,
        jobs=jobs,
        progress=progress,
        so_far=so_far,
    )
    if found.unread:
        warnings.warn(f"{slide}: {found.cautions[0]}", PassedOverWarning, stacklevel=2)
    if output:
        write_scan(output, found)
    return found


def analyze(
    *images: str | Path | Iterable[str | Path],
    outlines: Sequence[analysis.Outlines | None] | None = None,
    profile: str | Sequence[str] | None = None,
    um_per_px: float | None = None,
    as_drawn: bool = False,
    specimen: str = "breast",
    tumour_size_cm: float | None = None,
    positive_nodes: int | None = None,
    grade: int | None = None,
    er: bool | str | None = None,
    pr: bool | str | None = None,
    age_years: float | None = None,
    confirmed: str | None = None,
    cancer_confirmed: bool = False,
) -> Assessment:
    """Assess the pictures, the slide or the folder of one case, as `xcyt analyze` does.

    A `PassedOverWarning` names each file that is not a picture of the smear.

    Args:
        images: Paths, or a list of them.
        outlines: For each picture, its rough outlines; where there are none, nuclei are detected.
        profile: One name for all the pictures, or one for each, as for two stains.
        as_drawn: Leaves the given outlines as they are, instead of refining them.
        specimen: "axillary-node" gives measurements alone, since the models are for the breast.
        er: True or "positive", False or "negative"; as is `pr`. None is "not known".
        confirmed: "in-situ", "invasive" or "spread". An invasive cancer needs no picture.
        cancer_confirmed: Gives a prognosis whatever the call, without saying which kind it is.

    Raises:
        InputError: A file cannot be read, or a value cannot be used.
    """
    paths = _paths(images)
    chosen = profiles_for(len(paths), profile)
    kind = analysis.stated_specimen(specimen)
    findings = analysis.stated_findings(
        tumour_size_cm=tumour_size_cm,
        positive_nodes=positive_nodes,
        grade=grade,
        er=er,
        pr=pr,
        age_years=age_years,
        confirmed=confirmed,
        cancer_confirmed=cancer_confirmed,
    )
    opened = []
    # What follows under one profile is opened together, as the files of one slide must be.
    for own, run in groupby(zip(paths, chosen, strict=True), key=itemgetter(1)):
        files = case_files([path for path, _ in run])
        for name in files.passed_over:
            warnings.warn(f"passed over {name}", PassedOverWarning, stacklevel=2)
        fields = analysis.open_fields(files.paths, profile=own, um_per_px=um_per_px)
        opened += [(field, own) for field in fields]
    _, assessment = analysis.analyze(
        [field for field, _ in opened],
        outlines,
        profile=[own for _, own in opened],
        as_drawn=as_drawn,
        findings=findings,
        specimen=kind,
        model=current_model(),
    )
    return assessment


def _paths(given: object) -> list[Path]:
    if isinstance(given, str | PathLike):
        return [Path(given)]
    if not isinstance(given, Iterable):
        raise InputError(f"a picture is given by its file's path, not as {type(given).__name__}")
    return [path for each in given for path in _paths(each)]
