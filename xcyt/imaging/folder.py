"""Sorts a folder into cases, and a case's files into its pictures and those that are named."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from xcyt.errors import InputError, XcytError, one_line
from xcyt.imaging.decoding import first_bytes, reading
from xcyt.imaging.masks import read_label_image
from xcyt.imaging.reader import SUFFIXES, has_picture_signature
from xcyt.imaging.slide import SLIDE_SUFFIXES, Slide, is_dicom

_DOCUMENTS = frozenset(
    [
        ".csv",
        ".db",
        ".doc",
        ".docx",
        ".geojson",
        ".gz",
        ".json",
        ".lnk",
        ".md",
        ".npy",
        ".ods",
        ".odt",
        ".pdf",
        ".qpdata",
        ".roi",
        ".rtf",
        ".tsv",
        ".txt",
        ".xcytbackup",
        ".xcytcase",
        ".xls",
        ".xlsx",
        ".xml",
    ]
)
_MADE_FROM_A_PICTURE = re.compile(r"_(cp_masks|cp_outlines|cp_output|outlines|flows|dP)$")
"""What Cellpose adds to a picture's name for each file that it saves beside it."""
_MASK_WORDS = re.compile(r"mask|label|seg", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class CaseFiles:
    """Every file of one case: each is either in `paths` or named in `passed_over`.

    Attributes:
        name: That of its file or subfolder.
        paths: Those that are, or may be, pictures of the smear. The case needs all of them.
        passed_over: The name of each of the others, with why: `notes.txt (not a picture)`.
    """

    name: str
    paths: tuple[Path, ...]
    passed_over: tuple[str, ...] = ()

    def cause(self, error: XcytError | OSError) -> str:
        """What went wrong with it, naming files without the folder that they share."""
        shared = os.path.commonpath([path.parent for path in self.paths])
        return one_line(error).replace(f"{shared}{os.sep}", "")


def case_files(given: Iterable[str | Path]) -> CaseFiles:
    """The files of one case, from files and folders as a person names them.

    Raises:
        InputError: They are folders that hold no picture.
    """
    named = [Path(path) for path in given]
    files = [file for path in named for file in _files(path, named=True)]
    reasons = _not_fields(files) if named != files or len(files) > 1 else {}
    if not any(path.is_dir() for path in named) and len(reasons) == len(set(files)):
        reasons = {}  # Reading them will say what each is.
    root = named[0] if len(named) == 1 and named[0].is_dir() else None
    found = _sorted(named[0].name if named else "", files, reasons, root)
    if named and not found.paths:
        others = f" ({'; '.join(found.passed_over[:5])})" if found.passed_over else ""
        raise InputError(f"{named[0]}: it holds no picture and no slide{others}")
    return found


def cases_in(folder: Path, ours: Iterable[Path] = ()) -> tuple[list[CaseFiles], tuple[str, ...]]:
    """The cases in order of name, and what belongs to none, each with why.

    Each picture or slide directly in the folder is a case, and so is each subfolder.

    Args:
        ours: The caller's own outputs, which are neither.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    folder, skipped = folder.resolve(), {path.resolve() for path in ours}
    contents = {path: list(_files(path)) for path in _listed(folder) if path not in skipped}
    loose = [path for path in contents if not path.is_dir()]
    reasons = _not_fields([file for path in loose for file in contents[path]])
    cases, passed_over = [], []
    for path, files in contents.items():
        if path.is_dir():
            reasons |= _not_fields(files)
        case = _sorted(path.name, files, reasons, path if path.is_dir() else folder)
        if case.paths:
            cases.append(case)
        elif path.is_dir() and not path.name.startswith("."):
            inside = f": {'; '.join(case.passed_over)}" if case.passed_over else ""
            passed_over.append(f"{path.name} (no picture{inside})")
        else:
            passed_over += case.passed_over
    if not cases:
        raise InputError(f"{folder}: it holds no picture ({', '.join(SUFFIXES)}) and no slide")
    return cases, tuple(passed_over)


def may_be_picture(path: Path) -> bool:
    """Whether a file is a picture, or is of no kind that is known not to be one."""
    if path.suffix.lower() in SUFFIXES + SLIDE_SUFFIXES:
        return True
    start = first_bytes(path, 1024)
    if not start:  # It is unreadable, or a copy that never arrived.
        return path.suffix.lower() not in _DOCUMENTS
    if has_picture_signature(start):
        return True
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff")) or not re.search(rb"[\0-\6]", start)
    return not (is_text or path.suffix.lower() in _DOCUMENTS or _is_roi_set(path))


def _sorted(name: str, files: Sequence[Path], why: dict[Path, str], root: Path | None) -> CaseFiles:
    def shown(path: Path) -> str:
        return path.relative_to(root).as_posix() if root else path.name

    return CaseFiles(
        name=name,
        paths=tuple(path for path in files if path not in why),
        passed_over=tuple(f"{shown(path)} ({why[path]})" for path in files if path in why),
    )


def _files(path: Path, *, named: bool = False) -> Iterator[Path]:
    """All the files under a path, but for the system's own hidden ones.

    A folder stands for itself if it is hidden, cannot be listed, or holds a MIRAX slide's data.
    """
    hidden = path.name.startswith(".") and not named
    if not path.is_dir():
        is_picture = path.suffix.lower() in SUFFIXES + SLIDE_SUFFIXES
        if not hidden or _is_placeholder(path) or (is_picture and not path.name.startswith("._")):
            yield path
    elif hidden or _is_slide_data(path) or not os.access(path, os.R_OK | os.X_OK):
        yield path
    elif named or not any(map(path.samefile, path.parents)):  # A link may lead back up.
        for inner in _listed(path):
            yield from _files(inner)


def _is_placeholder(path: Path) -> bool:
    """Whether it stands for a picture that iCloud has not downloaded: `.IMG_1.HEIC.icloud`."""
    return path.suffix == ".icloud" and Path(path.stem).suffix.lower() in SUFFIXES + SLIDE_SUFFIXES


def _is_slide_data(path: Path) -> bool:
    return path.is_dir() and (path.parent / f"{path.name}.mrxs").is_file()


def _not_fields(files: Sequence[Path]) -> dict[Path, str]:
    """Why each of a case's files that is not a field of its own is not."""
    pictures = defaultdict(list)
    for path in files:
        if path.suffix.lower() in SUFFIXES + SLIDE_SUFFIXES:
            pictures[path.stem].append(path)
    reasons, slides = {}, dict[str, Path]()
    for path in files:
        stems = (path.stem[:end] for end in range(len(path.stem), 0, -1))
        source = next((p for stem in stems for p in pictures.get(stem, ()) if p != path), None)
        if source and path.stem[len(source.stem) :][:1].isdecimal():
            source = None  # `field10` is not made from `field1`.
        if _is_placeholder(path):
            continue  # The case needs it, and so fails by its name.
        if path.name.startswith("."):
            reasons[path] = "hidden"
        elif _is_slide_data(path) or path.name == "DICOMDIR":
            reasons[path] = "part of a slide"
        elif not may_be_picture(path):
            reasons[path] = "not a picture"
        elif is_dicom(path):
            with suppress(InputError):  # It is read again, and refused then.
                if (first := slides.setdefault(Slide(path).series, path)) != path:
                    reasons[path] = f"part of the slide {first.name}"
        elif source and source.suffix.lower() == ".vms":
            reasons[path] = f"part of the slide {source.name}"
        elif source and source.stem == path.stem and path not in pictures[path.stem]:
            reasons[path] = f"goes with {source.name}"
        elif source and _MADE_FROM_A_PICTURE.fullmatch(path.stem.removeprefix(source.stem)):
            reasons[path] = f"made from {source.name}"
        elif (source or _MASK_WORDS.search(f"{path.parent.name}/{path.stem}")) and _is_mask(path):
            reasons[path] = "a mask"
    return reasons


def _is_mask(path: Path) -> bool:
    if path.suffix.lower() in (".png", ".tif", ".tiff", ".bmp", ".gif"):
        with suppress(InputError), reading(path):
            read_label_image(path)
            return True
    return False


def _is_roi_set(path: Path) -> bool:
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return all(name.lower().endswith((".roi", "/")) for name in archive.namelist())
    return False


def _listed(folder: Path) -> list[Path]:
    """A folder's contents in one order on every system. Windows' paths sort without case."""
    return sorted(folder.iterdir(), key=str)
