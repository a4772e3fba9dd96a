"""The findings at surgery, as the Prognosis tab and the follow-up both ask for them."""

from xcyt.case import LARGEST_TUMOUR_CM, MOST_NODES

from .controls import NumberEdit

GRADES = {None: "unknown", 1: "1", 2: "2", 3: "3"}
RECEPTOR = {None: "unknown", True: "positive", False: "negative"}


def size_edit(cm: float | None = None) -> NumberEdit:
    return NumberEdit(cm, low=0.1, high=LARGEST_TUMOUR_CM, placeholder="unknown")


def nodes_edit(count: int | None = None) -> NumberEdit:
    return NumberEdit(count, low=0, high=MOST_NODES, whole=True, placeholder="unknown")
