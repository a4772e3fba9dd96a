"""Reads back the pages and tables that Xcyt writes."""

import csv

from pypdf import PdfReader


def pdf_pages(path):
    """Each page's text with single spaces, so that a phrase is found wherever its lines break."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
