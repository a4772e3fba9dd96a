"""`xcyt detect`: find the nuclei in a picture, and write their outlines."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from xcyt.nuclei.composition import type_counts
from xcyt.nuclei.detection import detector
from xcyt.nuclei.formats import write_outlines
from xcyt.workflows.analyze import open_field
from xcyt.workflows.laboratory.profiles import find_profile

from ..options import ProfileOption, ScaleOption, output_option, spare_inputs
from ..output import say, warn


def detect(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="One field.")],
    output: Annotated[
        Path,
        output_option(
            "OUT.geojson",
            "GeoJSON for QuPath; or .zip for ImageJ; or .png or .tif for a label image.",
        ),
    ],
    profile: ProfileOption = None,
    um_per_px: ScaleOption = None,
) -> None:
    spare_inputs([output], [image])
    field = open_field(image, profile=find_profile(profile), um_per_px=um_per_px)
    nuclei = detector.detect(field)
    write_outlines(output, nuclei, field)
    tally = Counter(nucleus.excluded or "fit to measure" for nucleus in nuclei)
    details = "".join(f"; {count:,} {state}" for state, count in tally.most_common())
    if field.name != image.name:
        warn(f"read {field.name}")
    say(f"{output}: {len(nuclei):,} found{details}")
    if nuclei:
        say(", ".join(f"{count:,} {kind}" for kind, count in type_counts(nuclei).items()))
