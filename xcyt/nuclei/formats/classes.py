"""A nucleus's cell type and exclusion as the name of a class, as QuPath and ImageJ keep them."""

from functools import lru_cache

from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus

_NAMES = {cell_type: cell_type.capitalize() for cell_type in CellType} | {
    CellType.INFLAMMATORY: "Immune cells",
    CellType.STROMAL: "Stroma",
    CellType.UNKNOWN: "Nucleus",
}
"""QuPath's own names, where it has one. Its "Tumor" is not written: epithelium may be benign."""
_ALSO_READ = {
    CellType.EPITHELIAL: "tumor, tumour, epithelium, neoplastic, ductal",
    CellType.INFLAMMATORY: "immune, lymphocyte, plasma cell, neutrophil, eosinophil, leukocyte",
    CellType.STROMAL: "fibroblast, connective",
    CellType.OTHER: "necrosis, apoptotic, dead",
    CellType.MYOEPITHELIAL: "bare bipolar",
    CellType.HISTIOCYTE: "macrophage, foam cell",
}


def _plain(name: str) -> str:
    """The name in lower case and the singular, without a closing "cell"."""
    return name.replace("_", " ").strip().lower().removesuffix("s").removesuffix(" cell")


_TYPES = {
    _plain(name): cell_type
    for cell_type in CellType
    for name in (cell_type, _NAMES[cell_type], *_ALSO_READ.get(cell_type, cell_type).split(","))
}
_EXCLUSIONS = {_plain(reason): reason for reason in Exclusion} | {"ignore*": Exclusion.LEFT_OUT}


def class_name(nucleus: Nucleus) -> str:
    """Its type, then after a colon any other reason that it does not count.

    One of unknown type that does not count has the reason alone.
    """
    if nucleus.excluded in (None, Exclusion.CELL_TYPE):
        return _NAMES[nucleus.cell_type]
    if nucleus.cell_type is CellType.UNKNOWN:
        return str(nucleus.excluded)
    return f"{_NAMES[nucleus.cell_type]}: {nucleus.excluded}"


@lru_cache(maxsize=1024)
def read_class(name: str) -> tuple[CellType, Exclusion | None]:
    """The type and the exclusion that a class names. Parts that name neither are passed over."""
    parts = [_plain(part) for part in name.split(":")]
    return (
        next((_TYPES[part] for part in parts if part in _TYPES), CellType.UNKNOWN),
        next((_EXCLUSIONS[part] for part in parts if part in _EXCLUSIONS), None),
    )
