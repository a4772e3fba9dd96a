"""The archive's copies of images: pixels alone, losslessly, each named by its file's hash."""

import io
import os
import weakref
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from xcyt.archive.errors import DamagedError, explained
from xcyt.arrays import Pixels
from xcyt.atomic import replacing


class Images:
    """A folder of TIFF files. They are outside the database so that writing one locks nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._digests: dict[int, str] = {}

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.tif"

    def has_seen(self, pixels: Pixels) -> bool:
        return id(pixels) in self._digests

    def keep(self, pixels: Pixels) -> str:
        """Make sure that these pixels are on the disk, and return their digest."""
        known = self._digests.get(id(pixels))
        if known and self.path(known).exists():
            return known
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
        return self._remember(pixels, self.add_file(file.getvalue()))

    def pixels(self, digest: str) -> Pixels:
        import tifffile

        pixels: Pixels = tifffile.imread(io.BytesIO(self.file(digest)), maxworkers=os.cpu_count())
        self._remember(pixels, digest)
        return pixels

    def add_file(self, data: bytes) -> str:
        """Store an image's file, over any damaged copy of it, and return its digest."""
        digest = sha256(data).hexdigest()
        with replacing(self.path(digest)) as temporary:
            temporary.chmod(0o600)
            temporary.write_bytes(data)
        if os.name == "posix":
            # The file's name must outlast a power cut before a case refers to it.
            folder = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        return digest

    def file(self, digest: str) -> bytes:
        """An image's file, checked against its hash."""
        path = self.path(digest)
        if not path.is_file():
            raise DamagedError(path, "an image is missing")
        with explained(path):
            data = path.read_bytes()
        if sha256(data).hexdigest() != digest:
            raise DamagedError(path, "an image does not match its hash")
        return data

    def remove_all_but(self, digests: Collection[str]) -> None:
        """Delete every other file, including any that a crash left half written."""
        for path in self.folder.iterdir():
            if path.stem not in digests:
                path.unlink(missing_ok=True)

    def _remember(self, pixels: Pixels, digest: str) -> str:
        if id(pixels) not in self._digests:
            weakref.finalize(pixels, self._digests.pop, id(pixels), None)
        self._digests[id(pixels)] = digest
        return digest
