"""One module a command group. Each has a Typer `app`, and imports the library only when run."""
