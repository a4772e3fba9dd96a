"""One microscope field of a smear."""

from dataclasses import dataclass

from xcyt.arrays import Pixels


@dataclass(frozen=True, kw_only=True)
class SlideRegion:
    """Where on a whole slide a field was cut, in the slide's full-resolution pixels.

    Attributes:
        rank: Of the group that it frames, if a scan chose it; None if a person did.
        out_of: How many groups that scan ranked.
    """

    slide: str
    x: int
    y: int
    width: int
    height: int
    rank: int | None = None
    out_of: int | None = None

    def overlaps(self, other: "SlideRegion") -> bool:
        """Whether the two share pixels of one slide."""
        across = self.x < other.x + other.width and other.x < self.x + self.width
        down = self.y < other.y + other.height and other.y < self.y + self.height
        return self.slide == other.slide and across and down

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right, bottom."""
        return self.x, self.y, self.x + self.width, self.y + self.height


@dataclass(frozen=True, kw_only=True, eq=False)
class Field:
    """A picture, as it is shown, and what is known of its scale.

    Attributes:
        pixels: (height, width, 3) RGB, C-contiguous, never written to.
        name: The file's name, without its folder.
        um_per_px: The side of a pixel; None where it is unknown.
        scale_source: Where `um_per_px` came from, in words.
        overruled_um_per_px: The file's own scale, where a different one was given with the file.
        cohort_px_per_px: How many of the cohort camera's pixels one of these spans. A profile
            sets it; while it is None, measurements are in the field's own pixels.
        synthetic: Whether the smear renderer made it, which is said wherever it is shown.
        region: Its place on a whole slide, if it came from one.
    """

    pixels: Pixels
    name: str = ""
    um_per_px: float | None = None
    scale_source: str = ""
    overruled_um_per_px: float | None = None
    cohort_px_per_px: float | None = None
    synthetic: bool = False
    region: SlideRegion | None = None

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])
