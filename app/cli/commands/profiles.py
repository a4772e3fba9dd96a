"""`xcyt profiles`: a laboratory's microscopes, and the confirmed cases that they are fitted to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.in_use import stored_profiles
from xcyt.archive.keys import short_id
from xcyt.archive.location import archive_exists
from xcyt.archive.patients import find_case
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError
from xcyt.imaging.folder import cases_in
from xcyt.workflows.laboratory import profiles, validation
from xcyt.workflows.laboratory.references import add_cases, add_folder, measure_again, remove_cases
from xcyt.workflows.laboratory.status import profile_status

from ...qt import headless_qt
from ...report.laboratory_wording import (
    NONE_CONFIRMED,
    basis,
    drift_words,
    profile_facts,
    share_rows,
)
from ..options import ReportOption, ScaleOption, whole_number
from ..output import print_columns, progress_bar, say, warn

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The profile's name.")]
BitDepth = Annotated[
    int | None, whole_number("--bit-depth", "N", "The bits that the camera fills in a 16-bit file.")
]
Benign = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Consecutive confirmed-benign cases.")
]
Cancers = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Confirmed cancers, low grades among them.")
]
Stain = Annotated[str | None, typer.Option(metavar="TEXT", help="Such as Papanicolaou.")]
Fixation = Annotated[str | None, typer.Option(metavar="TEXT", help="Such as air-dried.")]
CaseIds = Annotated[
    list[str] | None, typer.Option("--case", metavar="ID", help="A confirmed case in the archive.")
]


@app.command("list")
def list_profiles() -> None:
    """List the profiles."""
    say("wisconsin: built in, for pictures from the cohort's own camera")
    for profile in stored_profiles():
        say(f"{profile.title}: {profile_status(profile).state.lower()}")


@app.command()
def show(name: Name) -> None:
    """Show a profile, and how its references score when held out."""
    profile = profiles.find_profile(name)
    assert profile is not None
    if profile.built_in:
        say(f"{profile.name}: built in; its pictures are in the cohort's units already")
    else:
        _show(profile, members=True)


@app.command()
def create(
    name: Name,
    um_per_px: ScaleOption = None,
    bit_depth: BitDepth = None,
    stain: Stain = None,
    fixation: Fixation = None,
    benign: Benign = None,
    cancers: Cancers = None,
) -> None:
    """Make a profile, from microns or folders of confirmed cases."""
    for folder in filter(None, (benign, cancers)):
        cases_in(folder)  # A mistyped folder should not leave an empty profile behind.
    with Archive() as archive:
        described = Profile(
            name=name,
            um_per_px=um_per_px,
            bit_depth=bit_depth,
            stain=stain or "",
            fixation=fixation or "",
        )
        profile = profiles.create(archive, described)
        _show(_with_folders(archive, profile, benign, cancers))


@app.command()
def add(name: Name, benign: Benign = None, cancers: Cancers = None, cases: CaseIds = None) -> None:
    """Add confirmed cases. A picture, or a subfolder of them, is one case."""
    if not (benign or cancers or cases):
        raise InputError("say what to add, with --benign, --cancers or --case")
    with _opened(name) as (archive, profile):
        if cases:
            profile = add_cases(archive, profile, [find_case(archive, each) for each in cases])
        _show(_with_folders(archive, profile, benign, cancers))


@app.command()
def remove(name: Name, cases: Annotated[list[str], typer.Argument(metavar="ID")]) -> None:
    """Take references out of a profile. The cases stay in the archive."""
    with _opened(name) as (archive, profile):
        _show(remove_cases(archive, profile, [find_case(archive, each) for each in cases]))


@app.command()
def refresh(name: Name) -> None:
    """Measure a profile's cases again, as their outlines stand."""
    with _opened(name) as (archive, profile):
        with progress_bar("Measuring the references") as progress:
            measured = measure_again(archive, profile, progress)
        for refusal in measured.refused:
            warn(f"no longer used: {refusal}")
        _show(measured.profile)


@app.command()
def edit(
    name: Name,
    um_per_px: ScaleOption = None,
    bit_depth: BitDepth = None,
    stain: Stain = None,
    fixation: Fixation = None,
    any_size: Annotated[
        bool, typer.Option("--any-size", help="Take pictures of any size, such as crops.")
    ] = False,
) -> None:
    """Change a profile's scale, preparation or camera."""
    with _opened(name) as (archive, profile):
        described = replace(
            profile,
            um_per_px=um_per_px or profile.um_per_px,
            image_size=None if any_size else profile.image_size,
            bit_depth=profile.bit_depth if bit_depth is None else bit_depth,
            stain=profile.stain if stain is None else stain,
            fixation=profile.fixation if fixation is None else fixation,
        )
        _show(profiles.edit(archive, profile, described))


@app.command()
def delete(name: Name) -> None:
    """Delete a profile. Its cases stay, with the version that they have."""
    with _opened(name) as (archive, profile):
        archive.profiles.remove(profile.name)
    say(f"Deleted {profile.name}")


@app.command()
def validate(
    name: Annotated[str | None, typer.Argument(help="One profile; by default, all.")] = None,
    report: ReportOption = None,
) -> None:
    """Compare the calls with the confirmed diagnoses."""
    profile = profiles.find_profile(name)
    if not archive_exists():
        raise InputError(NONE_CONFIRMED)
    with Archive() as archive:
        result = validation.validate(archive, profile.name if profile else None)
        letterhead = archive.letterhead()
    if not result.outcomes:
        raise InputError(NONE_CONFIRMED)
    if report:
        headless_qt()
        from ...report.document import save_pdf
        from ...report.validation import validation_page

        save_pdf(validation_page(result, letterhead), report)
    say(fill(basis(result), 88))
    print_columns(share_rows(result), "lrrl", indent=0)
    say(fill(drift_words(result), 88))


@contextmanager
def _opened(name: str) -> Iterator[tuple[Archive, Profile]]:
    profile = profiles.require_profile(name, stored_profiles())
    with Archive() as archive:
        yield archive, profile


def _with_folders(
    archive: Archive, profile: Profile, benign: Path | None, cancers: Path | None
) -> Profile:
    for folder, diagnosis in ((benign, Confirmed.BENIGN), (cancers, Confirmed.MALIGNANT)):
        if folder:
            with progress_bar(f"Measuring the {diagnosis} cases") as progress:
                added = add_folder(archive, profile, folder, diagnosis, progress=progress)
            profile = added.profile
            for refusal in added.refused:
                warn(f"not used: {refusal}")
            say(f"Added {added.added} {diagnosis} from {folder}")
    return profile


def _show(profile: Profile, *, members: bool = False) -> None:
    found = profile_status(profile)
    say(f"{profile.title}: {found.state.lower()}")
    for fact in profile_facts(profile):
        say(f"  {fact}")
    rows = [
        (
            short_id(each.reference.case_id),
            "cancer" if each.reference.malignant else "benign",
            f"{each.reference.nuclei} nuclei",
            each.verdict,
        )
        for each in found.references
        if members or each.troubled
    ]
    print_columns(rows, "llrl")
    say(fill(found.advice, 88))
