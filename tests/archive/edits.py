"""Edits that are stored as the window would store them."""

from dataclasses import replace


def retyped(archive, case, **details):
    archive.save(case, after := replace(case, details=replace(case.details, **details)))
    return after
