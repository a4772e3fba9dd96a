"""Printing a report, adding to it, and withdrawing it."""

from dataclasses import replace
from typing import Annotated

import typer

from xcyt.archive.follow_up import Histology
from xcyt.archive.patients import find_case
from xcyt.archive.report import stored_report
from xcyt.case import Findings
from xcyt.errors import InputError
from xcyt.tables.dates import parse_date
from xcyt.workflows.laboratory.profiles import load_up_to_date
from xcyt.workflows.laboratory.references import record_follow_up
from xcyt.workflows.reporting.patient_result import patient_result

from ....qt import headless_qt
from ...options import FurtherOption, further_pages
from ...output import say
from .common import CaseName, Output, existing_archive, show_cases
from .exchange import send_waiting

app = typer.Typer()

Reason = Annotated[str, typer.Option(help="Why; it is kept in the history.")]


@app.command()
def report(
    case: CaseName,
    output: Output,
    version: Annotated[int | None, typer.Option(help="A signed version; 1 is the first.")] = None,
    further_page: FurtherOption = None,
    patient: Annotated[
        bool, typer.Option("--patient", help="Write the patient's sheet of a signed case.")
    ] = False,
    density_chart: Annotated[bool, typer.Option(help="On the patient's sheet.")] = True,
    curve: Annotated[bool, typer.Option(help="The disease-free curve, likewise.")] = True,
) -> None:
    """Write a case's report as a PDF, as signed or as a draft."""
    if not (patient or (density_chart and curve)):
        raise InputError("--no-density-chart and --no-curve apply only with --patient")
    if patient and further_page:
        raise InputError("--further-page does not go with --patient")
    further = further_pages(further_page)
    headless_qt()

    from ....report.clinical_report import clinical_report
    from ....report.document import save_pdf
    from ....report.patient_sheet import patient_sheet

    with existing_archive() as archive:
        found = stored_report(archive, load_up_to_date(archive, find_case(archive, case)), version)
        document = clinical_report(found, further)
        if patient:
            document = patient_sheet(patient_result(found, densities=density_chart, curve=curve))
        with archive.home.exporting(output) as temporary:
            save_pdf(document, temporary)


@app.command()
def addendum(
    case: CaseName, text: Annotated[str, typer.Argument(help="The later finding.")]
) -> None:
    """Sign an addendum onto a signed report."""
    with existing_archive() as archive:
        archive.add_addendum(find_case(archive, case), text)
        send_waiting(archive)


@app.command()
def histology(
    case: CaseName,
    result: Annotated[str, typer.Argument(metavar="benign|uncertain|in-situ|invasive")],
    kind: Annotated[str, typer.Option("--type", help="Such as lobular carcinoma.")] = "",
    on: Annotated[str, typer.Option(metavar="DATE", help="The date of the histology.")] = "",
) -> None:
    """Record a case's histology. It replaces any earlier one."""
    if (name := result.lower().replace("-", " ")) not in list(Histology):
        raise InputError(f'the histology is benign, uncertain, in-situ or invasive, not "{result}"')
    with existing_archive() as archive:
        case_id = find_case(archive, case)
        known = archive.follow_up(case_id)
        follow_up = replace(
            known,
            staging=known.staging if name == Histology.INVASIVE else Findings(),
            diagnosis=None,
            histology=Histology(name),
            histology_type=kind.strip(),
            histology_on=parse_date(on) if on else None,
        )
        for refusal in record_follow_up(archive, case_id, follow_up):
            say(refusal, err=True)
        show_cases(archive.entries([case_id]))


@app.command()
def void(case: CaseName, reason: Reason) -> None:
    """Withdraw a signed report."""
    with existing_archive() as archive:
        archive.void(find_case(archive, case), reason)
        send_waiting(archive)
