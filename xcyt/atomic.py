"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from shutil import copymode

from xcyt.errors import XcytError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if the block succeeds.

    A file that was there keeps its permissions, and is untouched by a failure or a power cut.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise XcytError(f"{path}: cannot be written: it is a folder or a device, not a file")
    temporary = target.with_name(f".xcyt-{token_hex(6)}{Path(path).suffix}")
    try:
        temporary.touch()
        if target.exists():
            copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise XcytError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()
