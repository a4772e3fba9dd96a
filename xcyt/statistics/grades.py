"""The nine features that Dr. Wolberg graded by eye, each from 1 (normal) to 10 (most abnormal)."""

from typing import NamedTuple


class Grade(NamedTuple):
    name: str
    label: str
    guidance: str


LOWEST_GRADE, HIGHEST_GRADE = 1, 10

GRADES = (
    Grade("clump_thickness", "Clump thickness", "1: flat monolayers. 10: many layers deep."),
    Grade("cell_size_uniformity", "Uniformity of cell size", "1: all alike. 10: widely varied."),
    Grade("cell_shape_uniformity", "Uniformity of cell shape", "1: all alike. 10: pleomorphic."),
    Grade("marginal_adhesion", "Marginal adhesion", "1: cohesive edges. 10: cells falling away."),
    Grade("epithelial_cell_size", "Single epithelial cell size", "1: small. 10: greatly enlarged."),
    Grade("bare_nuclei", "Bare nuclei", "1: few stripped epithelial nuclei. 10: nearly all."),
    Grade("bland_chromatin", "Bland chromatin", "1: fine and even. 10: coarse and clumped."),
    Grade("normal_nucleoli", "Normal nucleoli", "1: small or unseen. 10: large or many."),
    Grade("mitoses", "Mitoses", "1: none seen. 10: frequent."),
)
GRADE_NAMES = tuple(grade.name for grade in GRADES)
