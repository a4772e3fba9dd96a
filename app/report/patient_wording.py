"""A patient's result in plain words, for the screen and the sheet alike. It needs no Qt."""

from xcyt.assessment import Assessment
from xcyt.case import Category, Confirmation
from xcyt.charts.diagnosis import has_few_cases
from xcyt.prognosis.recurrence import Prognosis
from xcyt.prognosis.stage import NODES, TUMOUR_SIZE
from xcyt.workflows.reporting.patient_result import Estimate, PatientResult

from .prognosis_wording import treated

_WISCONSIN = 357, 212
"""Its benign and malignant cases. A classifier with other counts is a laboratory's."""
_NEXT = "Your care team will explain the next steps, and there will be time for your questions."
_CATEGORIES = {
    Category.INSUFFICIENT: (
        "There were not enough cells to give an answer",
        "This happens quite often, and it is nothing that you did. It tells us neither that there "
        "is cancer nor that there is none. Your doctor will talk with you about another sample.",
    ),
    Category.BENIGN: (
        "The cells look benign (not cancer)",
        "Your doctor saw no cancer cells in this sample, and will read this together with your "
        "examination and scans. Tell your doctor if the lump grows or changes.",
    ),
    Category.ATYPICAL: (
        "Some cells look unusual (atypical)",
        "Most results like this turn out not to be cancer, but this sample cannot settle it. "
        "Your doctor will talk with you about another test.",
    ),
    Category.SUSPICIOUS: (
        "Some cells look suspicious for cancer",
        "Cancer is likely, but this sample cannot make it certain. Your doctor will talk with you "
        "about a further test, and about what would come next.",
    ),
    Category.MALIGNANT: (
        "Cancer cells were found (malignant)",
        f"We are sorry to bring this news. {_NEXT}",
    ),
}
_NODE = _CATEGORIES | {
    Category.BENIGN: (
        "No cancer cells were seen in the lymph node",
        "A needle takes few cells from one node, so your doctor will read this together with your "
        "scans and any other tests. It says nothing about the breast itself.",
    ),
    Category.ATYPICAL: (
        "Some cells in the lymph node look unusual (atypical)",
        "This sample cannot settle what they are. Your doctor will talk with you about another "
        "test.",
    ),
    Category.MALIGNANT: (
        "Cancer cells were found in the lymph node",
        f"We are sorry to bring this news. {_NEXT}",
    ),
}
_UNSETTLED = {
    Category.BENIGN: (
        "No cancer cells were seen, but another test is needed",
        "A needle takes few cells, and can miss a cancer. Your other tests have left a question "
        "that this sample does not answer. Your doctor will talk with you about what comes next.",
    ),
    Category.MALIGNANT: (
        "Cancer cells were seen, and another test is needed",
        "Your other tests have not shown the same, so this needs to be confirmed before any "
        f"treatment. {_NEXT}",
    ),
}
_CANCERS = {
    Confirmation.CANCER: ("Cancer has been confirmed", ""),
    Confirmation.IN_SITU: (
        "Cancer in situ has been confirmed",
        "“In situ” means that it was found only inside the ducts or lobules where it began.",
    ),
    Confirmation.INVASIVE: (
        "Invasive breast cancer has been confirmed",
        "“Invasive” means that it has grown into the breast tissue around it, not that it has "
        "reached other organs.",
    ),
    Confirmation.SPREAD: (
        "Cancer has been confirmed, and it has spread",
        "It has been found in another part of your body too.",
    ),
}
_MISSED = "The needle sample did not show it: a needle takes few cells, and can miss a cancer."
_SAMPLE_OF_CANCER = {
    Category.SUSPICIOUS: "The needle sample had already raised this concern.",
    Category.MALIGNANT: "The needle sample showed cancer cells.",
}
NO_FIGURE = {
    Estimate.NO_SCORE: "The computer gave no figure. That is neither good nor bad news.",
    Estimate.UNCLEAR: "The computer could not give a clear answer, so no figure is shown.",
    Estimate.DIFFERS: "The computer’s answer differs from your result, so no figure is shown.",
    Estimate.OVERTAKEN: "The computer also took these cells to be benign.",
    Estimate.UNSETTLED: "The computer knows nothing of your other tests, so no figure is shown.",
}
RESULT_COUNTS = "Your doctor’s finding, above, is the one that counts."
CURVE_KEY = (
    "The line shows how many out of 100 had no return of their cancer as the years went by. The "
    "true number probably lies within the shading around it."
)


def source(result: PatientResult) -> str:
    """Where the sample is from, with its side, since she may have a sheet for each."""
    side = result.report.case.details.side.strip().lower()
    yours = f"your {side}" if side in ("left", "right") else "your"
    return f"a lymph node in {yours} armpit" if result.of_node else f"{yours} breast"


def finding(result: PatientResult) -> tuple[str, str]:
    """A headline and its explanation. What has been confirmed comes before the category."""
    if result.recurred:
        return "The cancer has come back", f"We are sorry to bring this news. {_NEXT}"
    if result.of_node and result.cancer in _CANCERS:
        sample = _SAMPLE_OF_CANCER.get(result.category, _MISSED)
        return "Cancer has been confirmed in the lymph node", f"{sample} {_NEXT}"
    if result.of_node and result.cleared:
        later = "This comes from later checks. It says nothing about the breast itself."
        return "The lymph node is confirmed free of cancer", later
    if result.cancer in _CANCERS:
        headline, meaning = _CANCERS[result.cancer]
        sample = _SAMPLE_OF_CANCER.get(result.category, _MISSED)
        return headline, " ".join(filter(None, (meaning, sample, _NEXT)))
    if result.cleared:
        relation = "agrees with" if result.category is Category.BENIGN else "replaces"
        return (
            "The lump is confirmed benign (not cancer)",
            f"This comes from later checks, and {relation} the result of the needle sample. Tell "
            "your doctor if the lump grows or changes.",
        )
    if result.unsettled and result.category in _UNSETTLED:
        return _UNSETTLED[result.category]
    return (_NODE if result.of_node else _CATEGORIES)[result.category]


def densities_key(assessment: Assessment) -> str:
    """How to read the density chart, and whose samples it shows."""
    classifier = assessment.classifier
    strokes = " Each small stroke below is one of them." * has_few_cases(classifier)
    whose = "from this laboratory" if classifier.source else "chosen by this laboratory"
    counts = len(classifier.benign_scores), len(classifier.malignant_scores)
    if counts == _WISCONSIN and not classifier.source:
        whose = "from Wisconsin in the United States"
    return (
        f"The two hills show earlier samples {whose}: on the left those "
        f"that proved benign, and on the right those that proved to be cancer.{strokes} The "
        "pointer shows where your sample falls, and the bar through it how far that could be out."
    )


def curve_source(prognosis: Prognosis) -> str:
    """Whose patients a curve rests on, and what it cannot say."""
    return (
        f"These figures rest on people who were treated {treated(prognosis)}. They cannot say "
        "what will happen to you, or what any treatment, old or new, would change."
    )


def stage_caution(prognosis: Prognosis) -> str:
    """Which of size and nodes a curve does not know; nothing if it has both."""
    stage = {TUMOUR_SIZE: "your cancer’s size", NODES: "your lymph nodes"}
    unknown = " or ".join(words for name, words in stage.items() if name not in prognosis.inputs)
    return unknown and (
        f"These figures know nothing of {unknown}. Once that is known, they could be much higher "
        "or much lower."
    )


def out_of_100(probability: float) -> str:
    """Such as "about 37 out of 100". It never claims certainty."""
    if probability < 0.01:
        return "less than 1 out of 100"
    if probability > 0.99:
        return "more than 99 out of 100"
    return f"about {count_of_100(probability)} out of 100"


def count_of_100(probability: float) -> int:
    """Never none, and never all."""
    return min(max(round(100 * probability), 1), 99)


def range_of_100(estimate: float, low: float, high: float) -> str:
    """An interval as a sentence; nothing if it would only repeat the estimate."""
    count, least, most = map(count_of_100, (estimate, low, high))
    if least == most:
        return ""
    if low < 0.01:
        return f"It could be as high as {most}." * (most != count)
    if high > 0.99:
        return f"It could be as low as {least}." * (least != count)
    return f"It could be anywhere from {least}\xa0to\xa0{most}."
