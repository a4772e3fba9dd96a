"""`xcyt detect`: find the nuclei in a picture, and write their outlines."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from xcyt.errors import InputError

from ..options import ProfileOption, ScaleOption, named_profile

app = typer.Typer()


@app.command()
def detect(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="One field.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT.geojson",
            help="GeoJSON for QuPath; or .zip for ImageJ; or .png or .tif for a label image.",
        ),
    ],
    profile: ProfileOption = None,
    um_per_px: ScaleOption = None,
) -> None:
    """Outline every nucleus in a picture, marking those that should not be measured."""
    from xcyt.imaging.reader import read_field
    from xcyt.models.profile import calibrated
    from xcyt.nuclei import detector
    from xcyt.nuclei.exchange import write_outlines

    chosen = named_profile(profile)
    field = read_field(image, bit_depth=chosen.bit_depth if chosen else None)
    if output.exists() and output.samefile(image):
        raise InputError(f"{output}: it is the image, which would be overwritten")
    nuclei = detector.detect(calibrated(field, chosen, um_per_px=um_per_px))
    write_outlines(output, nuclei, field)
    tally = Counter(nucleus.excluded or "fit to measure" for nucleus in nuclei)
    details = "".join(f"; {count:,} {state}" for state, count in tally.most_common())
    typer.echo(f"{output}: {len(nuclei):,} found{details}")
