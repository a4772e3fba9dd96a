"""What is said beside a disease-free curve, wherever it is shown. It needs no Qt."""

from collections.abc import Sequence

from xcyt.prognosis.recurrence import WISCONSIN, WORST_AREA, Origin, Prognosis, PrognosisModel
from xcyt.prognosis.stage import NODES, TUMOUR_SIZE, Cohort, stage_model
from xcyt.statistics.columns import in_words

_INPUTS = {"er": "ER", "pr": "PR", "age_years": "age", TUMOUR_SIZE: "tumour size"}
_APPLIES = (
    "It applies only to invasive cancer without distant metastases, which an aspirate cannot "
    "establish"
)


def treated(prognosis: Prognosis) -> str:
    """Where and when a curve's patients were treated, to follow "were treated"."""
    if prognosis.origin is Origin.LABORATORY:
        return "locally"
    where = _where_and_when(prognosis.cohorts)
    if prognosis.origin is Origin.BOTH:
        return f"partly {where}, and partly locally"
    return f"{where}, and some locally" if prognosis.local_patients else where


def years_quoted(prognosis: Prognosis) -> tuple[int, ...]:
    """The years after which a clinician is given figures."""
    return (2, 5, 10) if prognosis.origin is Origin.COHORTS else (1, 2, 5)


def basis(prognosis: Prognosis) -> str:
    """How the curve was made, and from which inputs."""
    names = [_INPUTS.get(name) or in_words(name).lower() for name in prognosis.inputs]
    if prognosis.origin is not Origin.COHORTS:
        return (
            f"The Kaplan–Meier curve, with its 95% band, of the {prognosis.neighbours} cases "
            f"nearest in predicted time to recurrence, from {', '.join(names)}. It stops where "
            "fewer than ten remain."
        )
    fitted = _listed([each.name for each in prognosis.cohorts if each != WISCONSIN])
    sentences = [
        f"From {_listed(names) or 'no findings'}, fitted on {prognosis.neighbours:,} patients of "
        f"{fitted}."
    ]
    if WORST_AREA in prognosis.inputs:
        sentences.append(f"The effect of worst area is from {WISCONSIN.patients} of Wisconsin.")
    if prognosis.local_patients:
        sentences.append(f"Adjusted to {prognosis.local_patients:,} local patients.")
    return " ".join([*sentences, "The 95% band takes in the difference between cohorts."])


def stage_caution(prognosis: Prognosis) -> str:
    """What the curve does not know of stage; empty if it has both tumour size and nodes."""
    if not prognosis.knows_stage:
        return "This curve knows nothing of stage. Size and nodes could move it far, up or down."
    if NODES not in prognosis.inputs:
        return "The nodes are not known, and could change this curve greatly."
    return "" if TUMOUR_SIZE in prognosis.inputs else "The tumour size is not known."


def limits(prognosis: Prognosis) -> str:
    """Whom the curve applies to, and whose it is."""
    if not prognosis.version:  # As release 0.1.0 signed it.
        return (
            f"{_APPLIES}, and does not replace node staging. The cohort was treated "
            f"{treated(prognosis)}."
        )
    return (
        f"{_APPLIES}. Its patients were treated {treated(prognosis)}. It counts recurrence, not "
        "death from other causes, and says nothing of what any treatment would do."
    )


def table_note(model: PrognosisModel) -> str:
    """Whose patients the figures of a table rest on."""
    cohorts = ", ".join(
        f"{each.name} ({each.first_year} to {each.last_year})" for each in stage_model().cohorts
    )
    local = f", adjusted to {model.local_patients:,} local patients" if model.local_patients else ""
    cytology = {Origin.LABORATORY: "local patients", Origin.BOTH: "those and local patients"}
    return (
        f"findings are judged by {cohorts}{local}; worst area by {WISCONSIN.name} "
        f"({WISCONSIN.first_year} to {WISCONSIN.last_year})"
        + (
            f", or by {cytology[model.origin]} where it stands alone"
            if model.origin in cytology
            else ""
        )
    )


def _where_and_when(cohorts: Sequence[Cohort]) -> str:
    """Such as "in Germany and Britain from 1977 to 2005". Release 0.1.0 recorded no places."""
    places = _listed([place for each in cohorts for place in each.place.split(" and ")])
    first = min(each.first_year for each in cohorts or [WISCONSIN])
    last = max(each.last_year for each in cohorts or [WISCONSIN])
    return f"{places and f'in {places} '}from {first} to {last}"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
