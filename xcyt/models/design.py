"""The shape of a classifier before it is fitted: its inputs, and how many planes it may have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from xcyt.arrays import Bools, Floats
from xcyt.models.separation import Labelled, multisurfaces, trees
from xcyt.models.surface import Surface
from xcyt.models.visual import GRADE_NAMES
from xcyt.nuclei.names import STATISTICS, in_words


class Growth(StrEnum):
    """How further planes are added to the first."""

    TREE = "MSM-T"
    PARALLEL = "MSM"


@dataclass(frozen=True, kw_only=True)
class Design:
    """Inputs from the 30 statistics or from the nine grades, and the planes that divide them.

    Attributes:
        planes: The most that it may have. Parallel planes come in pairs, with one more to finish.
    """

    inputs: tuple[str, ...]
    planes: int = 1
    growth: Growth = Growth.TREE

    @property
    def columns(self) -> tuple[int, ...]:
        names = STATISTICS if self.inputs[0] in STATISTICS else GRADE_NAMES
        return tuple(names.index(name) for name in self.inputs)

    def grown(self, growth: Growth) -> "Design":
        """The design with as many planes as the sources had: three pairs, or a tree of three."""
        return replace(self, growth=growth, planes=7 if growth is Growth.PARALLEL else 3)

    def labelled(self, values: Floats, malignant: Bools) -> Labelled:
        return Labelled(values[:, self.columns], malignant)

    def separate(self, sets: Sequence[Labelled]) -> list[Surface]:
        if self.growth is Growth.PARALLEL:
            return multisurfaces(sets, stages=(self.planes + 1) // 2)
        return trees(sets, planes=self.planes)

    def __str__(self) -> str:
        shape = "one plane" if self.planes == 1 else f"up to {self.planes} planes ({self.growth})"
        inputs = "the nine grades" if self.inputs == GRADE_NAMES else listed(self.inputs)
        return f"{shape} on {inputs}"


XCYT_PLANE = Design(inputs=("worst_area", "worst_smoothness", "mean_texture"))
VISUAL_PLANE = Design(inputs=GRADE_NAMES)


def listed(inputs: Sequence[str]) -> str:
    """Such as "worst area, SE radius and mean texture"."""
    *others, last = (
        in_words(name) if name.startswith("se_") else in_words(name).lower() for name in inputs
    )
    return f"{', '.join(others)} and {last}" if others else last
