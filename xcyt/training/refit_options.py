"""The ways in which a model can be refitted. The command line names them without loading numpy."""

from dataclasses import dataclass
from enum import StrEnum

MOST_INPUTS, MOST_PLANES = 4, 3
"""The bounds of the published search."""


class Method(StrEnum):
    PLANE = "plane"
    MSM = "msm"
    MSM_T = "msm-t"
    SEARCH = "search"


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to refit.

    Attributes:
        with_cohort: Whether the Wisconsin cases join the laboratory's in every fit.
        most_inputs: For the search.
    """

    method: Method = Method.PLANE
    with_cohort: bool = True
    most_inputs: int = 3
