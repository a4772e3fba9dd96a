"""A scan as the bytes of a NumPy archive, which holds no pixel and no name."""

from io import BytesIO

import numpy as np

from xcyt.errors import InputError
from xcyt.imaging.decoding import reading
from xcyt.imaging.slide import Slide
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.workflows.scan.nuclei import EXCLUSIONS, TYPES, SlideNuclei
from xcyt.workflows.scan.result import Scan

_VERSION = " | ".join(map(str, (1, SELECTION_VERSION, *TYPES, *EXCLUSIONS)))


def encode_scan(scan: Scan) -> bytes:
    """A complete scan, to be kept so that its slide need not be scanned again."""
    if not scan.complete:
        raise InputError("A scan that has not finished cannot be kept")
    file = BytesIO()
    np.savez(
        file,
        version=_VERSION,
        size=(scan.whole.width, scan.whole.height),
        um_per_px=scan.um_per_px or 0,
        unread=[(each.x, each.y, each.width, each.height) for each in scan.unread],
        **scan.nuclei.columns(),  # type: ignore[arg-type]
    )
    return file.getvalue()


def decode_scan(data: bytes, slide: Slide) -> Scan:
    """What `encode_scan` kept of this slide.

    Raises:
        InputError: The bytes are damaged, of another slide, or of another detector.
    """
    with reading(f"The scan of {slide.name}"), np.load(BytesIO(data)) as stored:
        if stored["version"] != _VERSION:
            raise InputError("another version of Xcyt made it; scan the slide again")
        if stored["size"].tolist() != [slide.width, slide.height]:
            raise InputError("it is of another slide")
        return Scan(
            whole=slide.region(0, 0, slide.width, slide.height),
            um_per_px=float(stored["um_per_px"]) or None,
            nuclei=SlideNuclei(**{name: stored[name] for name in SlideNuclei.of([]).columns()}),
            unread=tuple(slide.region(*each) for each in stored["unread"].tolist()),
        )
