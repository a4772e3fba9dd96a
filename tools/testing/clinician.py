"""Works the real window by mouse and key events, for tests, benchmarks and pictures."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMessageBox, QWidget

from xcyt.app.desktop.jobs import Jobs
from xcyt.app.desktop.shell.window import Window
from xcyt.app.desktop.widgets.chart_view import ChartView
from xcyt.archive.store import Archive

Dialog = TypeVar("Dialog", bound=QWidget)
_NO_KEYS = Qt.KeyboardModifier.NoModifier
_PATIENCE_S = 120


def until(holds: Callable[[], object]) -> None:
    """Let the window work until something holds. `QTest.qWait` would starve its other threads."""
    give_up = time.monotonic() + _PATIENCE_S
    while not holds():
        if time.monotonic() > give_up:
            raise TimeoutError("the window never came to that")
        time.sleep(0.001)
        QApplication.processEvents()


def is_busy(part: QObject) -> bool:
    """Whether a part of the window has work in the background."""
    return any(jobs.busy for jobs in part.findChildren(Jobs))


def pressing(words: str) -> Callable[[QMessageBox], None]:
    """An answer to a message box: the button with these words."""
    return lambda box: next(each for each in box.buttons() if words in each.text()).click()


def choosing(path: Path) -> Callable[[QDialog], None]:
    """An answer to a file dialog."""

    def choose(dialog: QDialog) -> None:
        next(iter(dialog.findChildren(QLineEdit))).setText(str(path))
        dialog.accept()

    return choose


class Clinician:
    """Points are in the pixels of the field or slide in view."""

    def __init__(self, window: Any) -> None:
        self.window = window
        self.workspace = window.workspace

    def wait(self) -> None:
        """Until the work in the background has landed."""
        QApplication.processEvents()
        until(lambda: not (self.workspace.jobs.busy or self._slide_is_busy()))
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _slide_is_busy(self) -> bool:
        """Whether a slide is being opened or scanned, or any of its pictures read."""
        controller = self.window.slide and self.window.slide.controller
        return bool(controller) and (is_busy(controller.slides) or is_busy(controller.page))

    def wait_for_charts(self) -> None:
        """Until the charts in view are drawn."""
        charts = self.window.findChildren(ChartView)
        until(lambda: all(each.current for each in charts if not each.visibleRegion().isEmpty()))

    def open(self, *paths: Path, join: bool = False) -> None:
        self.window.files.open(paths, join=join)
        self.wait()

    def choose_profile(self, words: str) -> None:
        box = self.window.laboratory.controls.box
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(words), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.wait()

    def press(self, keys: str) -> None:
        """A shortcut, such as "Ctrl+Z"."""
        # With no window manager, nothing hands the keyboard back after a dialog or a popup.
        self.window.activateWindow()
        QApplication.processEvents()
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        until(lambda: not self.window.exchange.barcodes.holding)

    def hold(
        self,
        points: ArrayLike,
        *,
        button: Qt.MouseButton = Qt.MouseButton.LeftButton,
        keys: Qt.KeyboardModifier = _NO_KEYS,
    ) -> Callable[[], None]:
        """Drag through the points; the function returned lets go."""
        canvas, none = self.window.viewport(), Qt.MouseButton.NoButton
        places = [QPointF(*canvas.camera.to_view(point)) for point in np.asarray(points).tolist()]

        def send(kind: QEvent.Type, at: QPointF, changed: Qt.MouseButton, down: Any) -> None:
            event = QMouseEvent(kind, at, canvas.mapToGlobal(at), changed, down, keys)
            QApplication.sendEvent(canvas, event)

        canvas.setFocus()
        send(QEvent.Type.MouseButtonPress, places[0], button, button)
        for place in places[1:]:
            send(QEvent.Type.MouseMove, place, none, button)
        return lambda: send(QEvent.Type.MouseButtonRelease, places[-1], button, none)

    def drag(self, points: ArrayLike, **how: Any) -> None:
        self.hold(points, **how)()

    def click(self, point: ArrayLike, **how: Any) -> None:
        self.drag([np.asarray(point)], **how)

    def wheel(self, at: QPointF, notches: float) -> None:
        """Turn the wheel over a place in the canvas."""
        canvas, turn = self.window.viewport(), QPoint(0, round(120 * notches))
        phase, none = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        event = QWheelEvent(
            at, canvas.mapToGlobal(at), QPoint(), turn, none, _NO_KEYS, phase, False
        )
        QApplication.sendEvent(canvas, event)

    def drop(self, *paths: Path) -> None:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, _NO_KEYS)
        # PySide6 6.9 takes only a QPoint here, which later versions deprecate.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            entering = QDragEnterEvent(QPoint(500, 300), *how)
        QApplication.sendEvent(self.window, entering)
        QApplication.sendEvent(self.window, QDropEvent(QPointF(500, 300), *how))
        self.wait()

    @contextmanager
    def answering(self, kind: type[Dialog], answer: Callable[[Dialog], object]) -> Iterator[None]:
        """Give `answer` the dialog that the enclosed action opens, and close it if it stays."""
        outcomes: list[BaseException | None] = []

        def look() -> None:
            dialog = QApplication.activeModalWidget()
            if not isinstance(dialog, kind):
                return
            timer.stop()
            try:
                answer(dialog)
                outcomes.append(None)
            except BaseException as error:
                outcomes.append(error)
            dialog.close()

        timer = QTimer(interval=5)
        timer.timeout.connect(look)
        timer.start()
        try:
            yield
            if not outcomes:
                look()
        finally:
            timer.stop()
        if not outcomes:
            raise AssertionError(f"no {kind.__name__} was opened")
        if outcomes[0] is not None:
            raise outcomes[0]
        self.wait()


@contextmanager
def at_the_window(
    home: Path | None = None, size: tuple[int, int] = (1366, 715), *, address: str | None = None
) -> Iterator[Clinician]:
    """A shown window on the archive in `home` or at `address`, sized for a 1366×768 desktop."""
    with Archive(home, address=address) as archive:
        window = Window(archive)
        window.resize(*size)
        window.show()
        window.activateWindow()
        QTest.qWaitForWindowActive(window)
        try:
            yield Clinician(window)
        finally:
            window.workspace.leaving.emit()
            window.stop()
            window.hide()
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
