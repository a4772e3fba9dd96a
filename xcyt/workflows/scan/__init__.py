"""Finds, types and measures every nucleus of a whole slide, and ranks its groups of cells."""

from xcyt.workflows.scan.fields import SampledField, group_field, sample_fields
from xcyt.workflows.scan.files import decode_scan, encode_scan
from xcyt.workflows.scan.groups import Group, Groups
from xcyt.workflows.scan.nuclei import EXCLUSIONS, TYPES, SlideNuclei
from xcyt.workflows.scan.result import Adequacy, Maps, Scan
from xcyt.workflows.scan.run import scan_slide

__all__ = [
    "EXCLUSIONS",
    "TYPES",
    "Adequacy",
    "Group",
    "Groups",
    "Maps",
    "SampledField",
    "Scan",
    "SlideNuclei",
    "decode_scan",
    "encode_scan",
    "group_field",
    "sample_fields",
    "scan_slide",
]
