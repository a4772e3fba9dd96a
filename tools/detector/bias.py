"""Whether the nuclei that end up counted are a fair sample of those on the slide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from skimage.measure import regionprops

from tools.detector.datasets import Labelled
from tools.detector.examples import label_image
from tools.detector.scoring import best_matches
from tools.smear import GIEMSA, PAPANICOLAOU, Debris, Microscope, Specimen, render
from xcyt.arrays import Bools, Floats
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.detector import detect

PLEOMORPHIC = Specimen(
    nuclei=70,
    radius_um=5,
    size_spread=0.3,
    elongation=0.3,
    irregularity=0.05,
    chromatin=0.3,
    nucleoli=1.2,
    cytoplasm=1.8,
    spacing=0.9,
    defocused=0.12,
    debris=Debris(red_cells=30, dust=5, stain_pools=3),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fates:
    """What became of each true nucleus that lies clear of the field's edge.

    Attributes:
        area: Over that of its field's median nucleus.
        roundness: Its area over that of the circle on its longest axis.
    """

    area: Floats
    roundness: Floats
    counted: Bools

    def counted_by_thirds(self, values: Floats) -> list[float]:
        """The share counted among the lowest, middle and highest third of `values`."""
        return [float(self.counted[third].mean()) for third in np.array_split(values.argsort(), 3)]

    def of_the_larger_half(self) -> "Fates":
        """Those that the worst area is drawn from."""
        large = self.area > np.median(self.area)
        return Fates(
            area=self.area[large], roundness=self.roundness[large], counted=self.counted[large]
        )

    def ratio(self, values: Floats) -> float:
        """The mean of those counted over the mean of all."""
        return float(values[self.counted].mean() / values.mean())


def fates(fields: list[Labelled]) -> Fates:
    area, roundness, counted = np.array([row for field in fields for row in _rows(field)]).T
    return Fates(area=area, roundness=roundness, counted=counted > 0)


def pleomorphic_smears(count: int) -> list[Labelled]:
    """Crowded synthetic cancers, in which focus has nothing to do with size or shape."""
    smears = []
    for seed in range(count):
        microscope = Microscope(stain=(PAPANICOLAOU, GIEMSA)[seed % 2])
        pixels, outlines = render(PLEOMORPHIC, microscope, seed)
        labels = label_image(outlines, pixels.shape[:2])
        smears.append(Labelled(data_set="synthetic", name=str(seed), pixels=pixels, labels=labels))
    return smears


def _rows(field: Labelled) -> Iterator[tuple[float, float, bool]]:
    chosen = [n.outline for n in detect(Field(pixels=field.pixels)) if n.excluded is None]
    counted = {label for label, iou in best_matches(chosen, field.labels) if iou > 0.5}
    rim = np.ones(field.labels.shape, bool)
    rim[1:-1, 1:-1] = False
    cut = set(field.labels[rim].tolist())
    usual_area = np.pi * field.diameter_px**2 / 4
    for region in regionprops(field.labels):
        if region.label not in cut and region.axis_major_length > 0:
            circle = np.pi * region.axis_major_length**2 / 4
            yield region.area / usual_area, region.area / circle, region.label in counted
