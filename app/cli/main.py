"""The `xcyt` command: gathers the command groups and turns faults into one line."""

import atexit
import gc
import sys
from glob import glob
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from xcyt.errors import XcytError, one_line

from .commands import SUMMARIES


def workstation(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Diagnosis and prognosis from breast fine-needle aspirates.

    With no command, opens the workstation.
    """
    if version:
        from importlib import metadata

        typer.echo(f"xcyt {metadata.version('xcyt')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from ..qt import require_qt

        gc.disable()  # Until the window is up: loading makes many objects, and no garbage.
        try:
            require_qt(window=True)
            from ..desktop.shell.launch import run

            raise typer.Exit(run())
        finally:
            gc.enable()


def command_line(arguments: list[str]) -> typer.Typer:
    """The commands, of which only the one that `arguments` name is loaded."""
    # Rich tracebacks can print local variables, and those hold patients' details.
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(workstation)
    wanted = next((each for each in arguments if not each.startswith("-")), None)
    for name, summary in SUMMARIES.items():
        if name != wanted:
            app.command(name, help=summary)(lambda: None)
        elif hasattr(module := import_module(f".commands.{name}", __package__), "app"):
            app.add_typer(module.app, name=name, help=summary, no_args_is_help=True)
        else:
            app.command(name, help=summary)(getattr(module, name))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Bad input exits 2 with one line that names the file and the cause."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Windows would give a pipe or a file its old code page, which lacks most letters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if arguments is None:
        # Python's last search for garbage would add a tenth of a second to every command.
        atexit.register(gc.freeze)
        arguments = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    try:
        command_line(arguments)(arguments, prog_name="xcyt")
    except (XcytError, OSError) as error:
        from .output import warn

        warn(one_line(error))
        sys.exit(2)


def open_window() -> None:
    """The `xcyt-gui` launcher, which has no console on Windows."""
    main([])


def expand_wildcards(arguments: list[str]) -> list[str]:
    """Expand `~`, `*` and `?`, which Windows' shells leave to the program.

    Typer would also read brackets and `$` as patterns, but files' names may hold those.
    """
    expanded = []
    for argument in arguments:
        if argument.startswith(("~/", "~\\")):
            argument = str(Path(argument).expanduser())
        expanded += sorted(glob(argument.replace("[", "[[]"))) or [argument]  # noqa: PTH207
    return expanded
