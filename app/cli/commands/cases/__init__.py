"""`xcyt cases`: the archive from the shell."""

import typer

from . import audit, exchange, removal, reports, upkeep, worklist

app = typer.Typer(
    name="cases",
    help="List, report, audit, exchange, back up and erase the archive's cases.",
    no_args_is_help=True,
)
for part in (worklist, reports, audit, exchange, upkeep, removal):
    app.add_typer(part.app)
