"""The laboratory's phrases: ready-made wording for a report, by Yokohama category."""

from dataclasses import dataclass, replace

from xcyt.case import Category, Narrative, Specimen
from xcyt.errors import InputError

_FILLED = ("adequacy_reason", "description", "conclusion", "recommendation")


@dataclass(frozen=True, kw_only=True)
class Phrase:
    """Wording that is offered under one category, for one kind of specimen."""

    name: str
    category: Category
    specimen: Specimen = Specimen.BREAST
    adequacy_reason: str = ""
    description: str = ""
    conclusion: str = ""
    recommendation: str = ""

    def added_to(self, narrative: Narrative) -> Narrative:
        """The narrative with each of this phrase's texts after its own, unless it has it."""
        parts = ((name, getattr(narrative, name), getattr(self, name)) for name in _FILLED)
        return narrative.with_texts(
            {name: f"{own}\n{text}".strip() for name, own, text in parts if text not in own}
        )

    def taken_from(self, narrative: Narrative) -> Narrative:
        """The narrative less those of this phrase's texts that stand unedited, as whole lines."""
        parts = ((name, getattr(narrative, name), getattr(self, name)) for name in _FILLED)
        return narrative.with_texts(
            {
                name: f"\n{own}\n".replace(f"\n{text}\n", "\n", 1).strip()
                for name, own, text in parts
                if text
            }
        )

    def is_in(self, narrative: Narrative) -> bool:
        """Whether its conclusion stands in the narrative unedited, as whole lines."""
        return bool(self.conclusion) and f"\n{self.conclusion}\n" in f"\n{narrative.conclusion}\n"


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """All of a laboratory's phrases, in the order in which they are offered."""

    items: tuple[Phrase, ...]

    def offered(self, category: Category | None, specimen: Specimen) -> list[Phrase]:
        return [
            each for each in self.items if (each.category, each.specimen) == (category, specimen)
        ]

    def check(self) -> None:
        """Raise InputError for a phrase that has no name or no text, or is too long."""
        for each in self.items:
            if not each.name.strip():
                raise InputError(f"A phrase under {each.category} has no name")
            if (filled := each.added_to(Narrative())) == Narrative():
                raise InputError(f'The phrase "{each.name}" has no text')
            filled.check()


def _phrase(category: Category, name: str, *texts: str, reason: str = "") -> Phrase:
    description, conclusion, recommendation = texts
    return Phrase(
        name=name,
        category=category,
        adequacy_reason=reason,
        description=description,
        conclusion=conclusion,
        recommendation=recommendation,
    )


_CORRELATE = "Correlate with the examination and imaging."
_REPEAT = "Review with the examination and imaging; repeat the aspirate, or take a core biopsy."
_CORE = "Core biopsy is recommended."
_DISCUSS = "Discuss with the examination and imaging at the multidisciplinary meeting."
_BREAST = (
    _phrase(
        Category.INSUFFICIENT,
        "Too few cells",
        "Fat and blood, with too few groups of epithelial cells to assess. No atypia is seen.",
        "Insufficient for diagnosis.",
        _REPEAT,
        reason="Too few epithelial cells",
    ),
    _phrase(
        Category.INSUFFICIENT,
        "Poorly preserved",
        "The epithelial cells are crushed, poorly fixed or obscured by blood.",
        "Insufficient for diagnosis.",
        _REPEAT,
        reason="Cells poorly preserved or obscured",
    ),
    _phrase(
        Category.BENIGN,
        "Benign, not otherwise specified",
        "Cohesive sheets of uniform duct cells with myoepithelial cells, and bare bipolar nuclei "
        "in the background. No atypia is seen.",
        "Benign breast epithelium.",
        _CORRELATE,
    ),
    _phrase(
        Category.BENIGN,
        "Fibroadenoma",
        "Cellular smears with large, branching sheets of uniform duct cells, fragments of "
        "fibromyxoid stroma and many bare bipolar nuclei. No atypia is seen.",
        "Benign, in keeping with a fibroadenoma.",
        _CORRELATE,
    ),
    _phrase(
        Category.BENIGN,
        "Cyst or fibrocystic change",
        "Foamy histiocytes and sheets of apocrine cells in a proteinaceous background. No atypia "
        "is seen.",
        "Benign, in keeping with a cyst or fibrocystic change.",
        f"{_CORRELATE} Sample any mass that remains after drainage.",
    ),
    _phrase(
        Category.BENIGN,
        "Fat necrosis",
        "Degenerate fat with foamy histiocytes, multinucleated giant cells and debris. No "
        "atypical epithelium is seen.",
        "Benign, in keeping with fat necrosis.",
        _CORRELATE,
    ),
    _phrase(
        Category.ATYPICAL,
        "Epithelial atypia",
        "Mostly cohesive duct cells with myoepithelial cells. Some groups show crowding, mild "
        "nuclear enlargement and loss of cohesion.",
        "Atypical epithelial cells. A proliferative lesion is favoured, but a low-grade carcinoma "
        "is not excluded.",
        _CORE,
    ),
    _phrase(
        Category.SUSPICIOUS,
        "Suspicious of carcinoma",
        "Poorly cohesive epithelial cells with enlarged, irregular nuclei, too few or too poorly "
        "preserved for a definite diagnosis.",
        "Suspicious of carcinoma.",
        _CORE,
    ),
    _phrase(
        Category.MALIGNANT,
        "Carcinoma",
        "Cellular smears with crowded groups and many single, intact epithelial cells. Their "
        "nuclei are enlarged and pleomorphic, with coarse chromatin. No myoepithelium is seen.",
        "Carcinoma. An aspirate cannot tell in situ from invasive disease.",
        _DISCUSS,
    ),
)
_NODE = (
    _phrase(
        Category.INSUFFICIENT,
        "No lymphoid tissue",
        "Fat and blood, with too few lymphoid cells to show that a node was sampled.",
        "Insufficient for diagnosis.",
        _REPEAT,
        reason="Too few lymphoid cells",
    ),
    _phrase(
        Category.BENIGN,
        "Reactive node",
        "A mixed population of lymphoid cells, mostly small lymphocytes. No epithelial cells are "
        "seen.",
        "Reactive lymph node, with no metastasis in this sample.",
        _CORRELATE,
    ),
    _phrase(
        Category.ATYPICAL,
        "Atypical cells",
        "Lymphoid cells, with a few atypical cells of uncertain nature.",
        "Atypical cells in a lymph node.",
        _CORE,
    ),
    _phrase(
        Category.SUSPICIOUS,
        "Suspicious of metastasis",
        "Lymphoid cells, with a few atypical epithelial cells.",
        "Suspicious of metastatic carcinoma.",
        _CORE,
    ),
    _phrase(
        Category.MALIGNANT,
        "Metastatic carcinoma",
        "Groups of malignant epithelial cells among lymphoid cells.",
        "Metastatic carcinoma in a lymph node.",
        _DISCUSS,
    ),
)
STARTING_PHRASES = Phrases(
    items=(*_BREAST, *(replace(each, specimen=Specimen.AXILLARY_NODE) for each in _NODE))
)
"""What a laboratory has until it saves its own."""
