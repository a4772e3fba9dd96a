"""The open case's slides: finding each file, and fetching or making its scan, in the background."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from xcyt.archive.slides import find_slide, keep_scan, kept_scan, relocate
from xcyt.archive.store import Archive
from xcyt.arrays import Pixels
from xcyt.errors import InputError, XcytError
from xcyt.imaging.pyramid import read_label
from xcyt.imaging.slide import Slide
from xcyt.progress import Progress
from xcyt.workflows.scan import Scan, decode_scan, encode_scan, scan_slide
from xcyt.workflows.slide_review import scale_of

from ..jobs import Job, Jobs, call_soon
from ..workspace import Workspace


class LoadedSlide:
    """One slide of one case, as far as it has been loaded.

    Attributes:
        missing: Why its file cannot be opened; empty while that is not known.
        scan: Complete, or the results so far.
        job: Its scan, while that is being fetched or made.
        progress: Of the scan, from 0 to 1; None until one has begun.
        stopped: Why its scan did not finish.
    """

    def __init__(self, case_id: str, key: str) -> None:
        self.case_id, self.key = case_id, key
        self.slide: Slide | None = None
        self.label: Pixels | None = None
        self.missing = ""
        self.scan: Scan | None = None
        self.job: Job | None = None
        self.progress: float | None = None
        self.stopped = ""


class LoadedSlides(QObject):
    """A slide is scanned when it is first shown. That goes on if another case is opened, until
    one of that case's slides needs the cores."""

    changed = Signal()
    progressed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._loaded: dict[tuple[str, str], LoadedSlide] = {}
        # Apart from the workspace's, since a case may be edited and signed meanwhile.
        self._opening, self._scanning = Jobs(self), Jobs(self)
        workspace.changed.connect(self.follow)

    @property
    def current(self) -> LoadedSlide | None:
        """The slide in view, or that of the field in view, or else the case's first."""
        workspace, shown = self._workspace, self._workspace.shown
        keys = [workspace.slide_key, shown.slide if shown else ""]
        keys += [slide.key for slide in workspace.case.slides]
        return self._loaded.get((workspace.case.id, next(filter(None, keys), "")))

    def follow(self) -> None:
        """Load the open case's slides, and forget all others."""
        case = self._workspace.case
        wanted = {(case.id, each.key): each for each in case.slides}
        for name, other in list(self._loaded.items()):
            if name not in wanted and (other.job is None or other.case_id == case.id):
                self.stop(self._loaded.pop(name), tell=False)
        for name in wanted.keys() - self._loaded.keys():
            self._loaded[name] = LoadedSlide(*name)
            find = partial(find_slide, self._workspace.archive, case.id, wanted[name])
            self._open(self._loaded[name], find)
        loaded = self.current
        due = loaded and loaded.slide and not (loaded.scan or loaded.job or loaded.stopped)
        if loaded and due and self._workspace.slide_key:
            self.scan(loaded, afresh=False)
        self.changed.emit()

    def locate(self, loaded: LoadedSlide, path: Path) -> None:
        """Take this file for a slide that has moved. If it is another, `missing` says so."""
        wanted = self._workspace.case.slide(loaded.key)
        move = partial(relocate, self._workspace.archive, loaded.case_id, wanted, path)
        self._open(loaded, move)

    def scan(self, loaded: LoadedSlide, *, afresh: bool = True) -> None:
        """Scan a slide and keep the result; unless `afresh`, a kept one will do."""
        archive, slide = self._workspace.archive, loaded.slide
        assert slide is not None
        um_per_px = None if slide.um_per_px else scale_of(self._workspace.case, slide)
        earlier = loaded.scan if loaded.scan and loaded.scan.complete else None

        def work(progress: Progress) -> tuple[Scan, str]:
            if not afresh and (kept := _kept(archive, loaded, slide)):
                return _precomputed(kept), ""
            progress(0, 1)
            scan = scan_slide(
                slide, um_per_px=um_per_px, progress=progress, so_far=None if earlier else so_far
            )
            progress(1, 1)
            try:
                keep_scan(archive, loaded.case_id, loaded.key, encode_scan(scan))
            except XcytError as error:
                return _precomputed(scan), f"The scan could not be kept for next time: {error}"
            return _precomputed(scan), ""

        def so_far(scan: Scan) -> None:
            call_soon(self, partial(show, _precomputed(scan)))

        def show(scan: Scan) -> None:
            if loaded.job is job:
                loaded.scan = scan
                self.changed.emit()

        def advance(done: int, total: int) -> None:
            if loaded.progress is None:
                for other in list(self._loaded.values()):
                    if other.case_id != self._workspace.case.id and other is not loaded:
                        self.stop(self._loaded.pop((other.case_id, other.key)), tell=False)
            loaded.progress = done / total
            self.progressed.emit()

        def finish(outcome: tuple[Scan, str]) -> None:
            (loaded.scan, note), loaded.job, loaded.progress = outcome, None, None
            self.follow()
            if note:
                self._workspace.status_message.emit(note)

        def fail(error: Exception) -> None:
            cause = str(error) if isinstance(error, XcytError) else "an unexpected error."
            loaded.job, loaded.progress, loaded.stopped = None, None, f"The scan failed: {cause}"
            self.follow()
            if not isinstance(error, XcytError):
                raise error

        loaded.stopped = ""
        job = loaded.job = self._scanning.start(work, finish, failed=fail, progress=advance)
        self.changed.emit()

    def stop(self, loaded: LoadedSlide, *, tell: bool = True) -> None:
        """Cancel a slide's scan. What it has found so far stays in view."""
        if loaded.job:
            loaded.job.cancel()
            if not (loaded.scan and loaded.scan.complete):
                loaded.stopped = f"The scan was stopped at {loaded.progress or 0:.0%}."
            loaded.job = loaded.progress = None
            if tell:
                self.changed.emit()

    def close(self) -> None:
        self._scanning.close()
        self._opening.close()

    def _open(self, loaded: LoadedSlide, find: Callable[[], Slide]) -> None:
        def work(_: Progress) -> tuple[Slide, Pixels | None]:
            slide = find()
            with suppress(InputError):  # The smear can be read without its label.
                return slide, read_label(slide.path)
            return slide, None

        def done(found: tuple[Slide, Pixels | None]) -> None:
            (loaded.slide, loaded.label), loaded.missing = found, ""
            self.follow()

        def failed(error: Exception) -> None:
            if not isinstance(error, XcytError):
                raise error
            loaded.missing = str(error)
            self.changed.emit()

        self._opening.start(work, done, failed=failed)


def _kept(archive: Archive, loaded: LoadedSlide, slide: Slide) -> Scan | None:
    """None if there is none, or another version of the detector made it."""
    with suppress(XcytError):
        if data := kept_scan(archive, loaded.case_id, loaded.key):
            return decode_scan(data, slide)
    return None


def _precomputed(scan: Scan) -> Scan:
    """The scan with its derived parts ready, so that the window's thread need not wait for them."""
    _ = scan.groups, scan.adequacy, scan.maps, scan.nuclei.epithelial
    return scan
