"""`xcyt cases`: the archive from the shell."""

import typer

from . import audit, exchange, removal, reports, upkeep, worklist

app = typer.Typer()
for part in (worklist, reports, audit, exchange, upkeep, removal):
    app.add_typer(part.app)
