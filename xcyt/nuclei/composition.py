"""The mix of cell types among nuclei, and the version of the way that nuclei are chosen."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter, countOf

from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus, Source

SELECTION_VERSION = 2
"""Rises whenever the detector's weights, the rules for counting or a scan's ranking change.
Statistics of nuclei that were chosen under different versions are not comparable. Release 0.1.0's
is 1."""
_TYPE = attrgetter("cell_type")


def type_counts(nuclei: Iterable[Nucleus]) -> dict[CellType, int]:
    """How many there are of each type that was seen, counted or not, in `CellType`'s order.

    Those that only show in the frame of a slide's group are not the field's own.
    """
    other_group = Exclusion.OTHER_GROUP
    counts = Counter([each.cell_type for each in nuclei if each.excluded is not other_group])
    return {cell_type: counts[cell_type] for cell_type in CellType if counts[cell_type]}


def mostly_inflammatory(nuclei: Sequence[Nucleus]) -> bool:
    """Whether over half of a field's nuclei are inflammatory. Such a field is never benign.

    A small-celled cancer or a lymphoma can look the same. Nuclei that the detector could not type
    are left out of the reckoning, since in such a field they are mostly lymphocytes too.
    """
    inflammatory = countOf(map(_TYPE, nuclei), CellType.INFLAMMATORY)
    return inflammatory > 0 and 2 * inflammatory > len(nuclei) - sum(map(_untyped, nuclei))


def _untyped(nucleus: Nucleus) -> bool:
    unknown = nucleus.cell_type is CellType.UNKNOWN
    return unknown and nucleus.source is Source.DETECTED and not nucleus.edited
