"""Scans many slides, each in a process here or on a Dask worker."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from xcyt.batch.workers import on_cluster, on_this_machine
from xcyt.diagnosis.profile import Profile
from xcyt.errors import XcytError, one_line
from xcyt.workflows.scan.files import scan_file


def scan_slides(
    slides: Sequence[tuple[Path, Path | None]],
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """As each is done, its index and `scan_file`'s summary; or its `slide` and `error` alone.

    Args:
        slides: Each file, and where its outlines go.
        jobs: How many processes to use here; by default one a core.
        scheduler: The address of a Dask scheduler whose workers see the same files.
    """
    # A worker has a working folder of its own.
    items = [
        (at, slide.absolute(), output and output.absolute())
        for at, (slide, output) in enumerate(slides)
    ]
    # One slide may have all of a machine's cores, but several share them out.
    work = partial(_scan, profile=profile, um_per_px=um_per_px, jobs=1 if len(items) > 1 else None)
    results = (
        on_cluster(work, items, scheduler) if scheduler else on_this_machine(work, items, jobs)
    )
    with closing(results):
        for (at, slide, _), result in results:
            if isinstance(result, XcytError | OSError):
                yield at, {"slide": slide.name, "error": one_line(result)}
            elif isinstance(result, Exception):
                cause = f"{slide}: the scan stopped ({type(result).__name__}: {result})"
                yield at, {"slide": slide.name, "error": cause}
            else:
                yield at, result


def _scan(item: tuple[int, Path, Path | None], **options: Any) -> dict[str, Any]:
    return scan_file(*item[1:], **options)
