"""A progress bar on standard error, for the library's long jobs."""

from collections.abc import Iterator
from contextlib import contextmanager

from xcyt.progress import Progress


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Give a `progress(done, total)`. Nothing is drawn unless standard error is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
