"""From a case to its assessment: the one result that the screen, the page and JSON all show."""

from xcyt.assessment.pictures import FEWEST_NUCLEI, assess, nucleus_scores
from xcyt.assessment.result import Adjusted, Assessment, Diagnosis, FieldScore

__all__ = [
    "FEWEST_NUCLEI",
    "Adjusted",
    "Assessment",
    "Diagnosis",
    "FieldScore",
    "assess",
    "nucleus_scores",
]
