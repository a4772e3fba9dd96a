"""The colours and typefaces of every chart and page."""

from dataclasses import dataclass

FAMILIES = ["Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "DejaVu Sans"]
DASHED = (0, (4, 2.5))

Size = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Palette:
    """Colours as "#rrggbb". Benign and malignant differ in lightness, so they part in grey."""

    text: str
    muted: str
    grid: str
    paper: str
    benign: str
    indeterminate: str
    malignant: str
    accent: str

    def __getitem__(self, name: str) -> str:
        """A colour by its name, which may be a call."""
        return str(getattr(self, name))

    def tint(self, name: str, strength: float) -> str:
        """A colour mixed with the paper's. It is opaque, since printers rasterise transparency."""
        pairs = zip(bytes.fromhex(self.paper[1:]), bytes.fromhex(self[name][1:]), strict=True)
        return "#" + bytes(round(paper + strength * (full - paper)) for paper, full in pairs).hex()


LIGHT = Palette(
    text="#1a212b",
    muted="#5a6574",
    grid="#dce1e7",
    paper="#ffffff",
    benign="#1c79bd",
    indeterminate="#946800",
    malignant="#a12c12",
    accent="#0c6470",
)
DARK = Palette(
    text="#e8ebef",
    muted="#9da7b5",
    grid="#3a424d",
    paper="#1f242c",
    benign="#7cc4f8",
    indeterminate="#e6c35a",
    malignant="#f47b55",
    accent="#4fc4cf",
)
