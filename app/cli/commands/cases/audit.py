"""The laboratory's audit."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from xcyt.errors import InputError
from xcyt.workflows.audit import OVERDUE_DAYS, Scope, audit, signed_reports

from ....qt import headless_qt
from ....report.audit_wording import NONE_SIGNED, audit_tables, basis, scope_words
from ...options import JsonOption, output_option
from ...output import print_table, printable, say
from .common import existing_archive

app = typer.Typer()


@app.command("audit")
def audit_reports(
    start: Annotated[str, typer.Option("--from", metavar="DATE", help="The first day.")] = "",
    end: Annotated[str, typer.Option("--to", metavar="DATE", help="The last day.")] = "",
    signer: Annotated[str, typer.Option(help="A printed name, or a login.")] = "",
    overdue_days: Annotated[int, typer.Option(help="When follow-up is overdue.")] = OVERDUE_DAYS,
    output: Annotated[Path | None, output_option(None, "Also write the page as a PDF.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Set the signed categories beside what follow-up showed."""
    scope = Scope(
        start=_day("--from", start), end=_day("--to", end), signer=signer, overdue_days=overdue_days
    )
    with existing_archive() as archive:
        found = audit(signed_reports(archive), scope)
        if output:
            headless_qt()
            from ....report.audit import audit_page
            from ....report.document import save_pdf

            with archive.home.exporting(output) as temporary:
                save_pdf(audit_page(lambda: found, archive.letterhead()), temporary)
    if as_json:
        typer.echo(json.dumps(found.summary(), indent=2))
        return
    say(f"{printable(scope_words(found))}\n{basis(found) if found.reports else NONE_SIGNED}\n")
    for table in audit_tables(found) if found.reports else []:
        print_table(table)


def _day(option: str, text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f"{option} takes a date as YYYY-MM-DD") from None
