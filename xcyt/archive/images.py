"""The archive's copies of images: pixels alone, losslessly, each named by its file's hash."""

import io
import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from sqlalchemy import bindparam, delete, select

from xcyt.archive.database.tables import images
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.errors import DamagedError, explained
from xcyt.arrays import Pixels
from xcyt.atomic import flush_folder, replacing


class Images(ABC):
    """TIFF files by their SHA-256. Each method that takes `db` works within that transaction."""

    def __init__(self) -> None:
        self._digests: dict[int, str] = {}

    def keep_ahead(self, pixels: Pixels) -> None:
        """Store pixels that are new to this process, before the save that needs them."""
        # Any that were here and have been erased come back only if a save is accepted.
        if id(pixels) not in self._digests:
            self._remember(pixels, self._add_ahead(_encoded(pixels)))

    def keep(self, db: Transaction, pixels: Pixels, *, in_use: Collection[str] = ()) -> str:
        """Make sure that these pixels are stored, and return their digest."""
        known = self._digests.get(id(pixels))
        if known and (known in in_use or self._has(db, known)):
            return known
        return self._remember(pixels, self.add_file(db, _encoded(pixels)))

    def digest(self, pixels: Pixels) -> str:
        """The name that these pixels have or would have."""
        return self._digests.get(id(pixels)) or sha256(_encoded(pixels)).hexdigest()

    @contextmanager
    def decoding(
        self, db: Transaction, digests: Iterable[str]
    ) -> Iterator[Callable[[str], Pixels]]:
        """Gives a function from each digest to its pixels, which are decoded in the background."""
        with ThreadPoolExecutor(1) as thread:
            jobs = {key: thread.submit(self._decoded, key, *self._read(db, key)) for key in digests}
            yield lambda digest: jobs[digest].result()

    def file(self, db: Transaction, digest: str) -> bytes:
        """An image's file, checked against its hash."""
        return _checked(digest, *self._read(db, digest))

    @abstractmethod
    def add_file(self, db: Transaction, data: bytes) -> str:
        """Store an image's file, over any damaged copy of it, and return its digest."""

    @abstractmethod
    def digests(self, db: Transaction) -> set[str]:
        """All that is stored, including any file that a crash left half written."""

    @abstractmethod
    def remove(self, db: Transaction, digests: Collection[str]) -> None: ...

    @abstractmethod
    def _add_ahead(self, data: bytes) -> str: ...

    @abstractmethod
    def _has(self, db: Transaction, digest: str) -> bool: ...

    @abstractmethod
    def _read(self, db: Transaction, digest: str) -> tuple[Path | str, bytes | None]: ...

    def _decoded(self, digest: str, name: Path | str, data: bytes | None) -> Pixels:
        import tifffile

        file = io.BytesIO(_checked(digest, name, data))
        pixels: Pixels = tifffile.imread(file, maxworkers=os.cpu_count())
        self._remember(pixels, digest)
        return pixels

    def _remember(self, pixels: Pixels, digest: str) -> str:
        if id(pixels) not in self._digests:
            weakref.finalize(pixels, self._digests.pop, id(pixels), None)
        self._digests[id(pixels)] = digest
        return digest


class ImageFolder(Images):
    """Beside SQLite, images are files, so that writing one locks nothing."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.tif"

    def add_file(self, db: Transaction, data: bytes) -> str:
        return self._add_ahead(data)

    def digests(self, db: Transaction) -> set[str]:
        return {path.stem for path in self.folder.glob("*.tif")}

    def remove(self, db: Transaction, digests: Collection[str]) -> None:
        for digest in digests:
            self.path(digest).unlink(missing_ok=True)

    def _add_ahead(self, data: bytes) -> str:
        digest = sha256(data).hexdigest()
        with replacing(self.path(digest)) as temporary:
            temporary.write_bytes(data)
        flush_folder(self.folder)  # Before a case refers to the file.
        return digest

    def _has(self, db: Transaction, digest: str) -> bool:
        return self.path(digest).exists()

    def _read(self, db: Transaction, digest: str) -> tuple[Path, bytes | None]:
        with explained(path := self.path(digest)):
            return path, path.read_bytes() if path.is_file() else None


class ImageTable(Images):
    """On a server, images are rows, so that the workstations need no shared folder."""

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def add_file(self, db: Transaction, data: bytes) -> str:
        db.put(images, digest=(digest := sha256(data).hexdigest()), file=data)
        return digest

    def digests(self, db: Transaction) -> set[str]:
        return set(db.column(select(images.c.digest)))

    def remove(self, db: Transaction, digests: Collection[str]) -> None:
        statement = delete(images).where(images.c.digest == bindparam("gone"))
        db.run(statement, [{"gone": digest} for digest in digests])

    def _add_ahead(self, data: bytes) -> str:
        with self._database.writing() as db:
            return self.add_file(db, data)

    def _has(self, db: Transaction, digest: str) -> bool:
        return bool(db.first(select(images.c.digest).filter_by(digest=digest)))

    def _read(self, db: Transaction, digest: str) -> tuple[str, bytes | None]:
        return str(self._database.name), db.value(select(images.c.file).filter_by(digest=digest))


def _checked(digest: str, name: Path | str, data: bytes | None) -> bytes:
    if data is None:
        raise DamagedError(name, "an image is missing")
    if sha256(data).hexdigest() != digest:
        raise DamagedError(name, "an image does not match its hash")
    return data


def _encoded(pixels: Pixels) -> bytes:
    import tifffile

    file = io.BytesIO()
    # A fifth of PNG's time to write and half its time to read, at the same size.
    tifffile.imwrite(
        file,
        pixels,
        photometric="rgb",
        compression="zstd",
        compressionargs={"level": 1},
        predictor=True,
        metadata=None,
        maxworkers=os.cpu_count(),
    )
    return file.getvalue()
