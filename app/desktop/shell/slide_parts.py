"""Puts a slide's parts into the main window, and takes them out of sight for a case with none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QStackedWidget, QToolBar, QWidget

from ..commands import Commands
from ..panels.status import StatusBar
from ..slide.controller import SlideController
from ..workspace import Workspace
from . import menus


class SlideParts:
    """The slide takes the `centre`, and its tools the place of the field's `toolbar`.

    Its label goes before the `header`, and the evidence for adequacy before the `camera_folder`.
    """

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        commands: Commands,
        *,
        centre: QStackedWidget,
        toolbar: QToolBar,
        header: QWidget,
        camera_folder: QWidget,
        status: StatusBar,
    ) -> None:
        self._workspace, self._commands = workspace, commands
        self._centre, self._status, self._field_tools = centre, status, toolbar
        self.controller = controller = SlideController(workspace, window, commands)
        self.menu = menus.add_slide_menu(window.menuBar(), commands)
        self.toolbar = menus.toolbar(commands, menus.SLIDE_TOOLS)
        window.addToolBar(self.toolbar)
        centre.addWidget(controller.page)
        _insert_before(header, controller.label)
        _insert_before(centre, controller.missing)
        _insert_before(camera_folder, controller.evidence)
        for widget in (controller.view, controller.page.gallery):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            widget.addActions([commands[each] for each in menus.GROUP_MENU.split()])
        controller.slides.follow()

    def follow(self) -> None:
        on_slide = bool(self._workspace.slide_key)
        self.menu.menuAction().setVisible(bool(self._workspace.case.slides))
        hidden, shown = (self.toolbar, self._field_tools)[:: -1 if on_slide else 1]
        hidden.hide()
        shown.show()
        self._commands["view.fit"].setText("&Whole slide" if on_slide else "&Whole field")
        self._status.guide_slide(self.controller.guide if on_slide else "")
        if on_slide:
            self._centre.setCurrentWidget(self.controller.page)


def _insert_before(place: QWidget, widget: QWidget) -> None:
    layout = (parent := place.parentWidget()) and parent.layout()
    assert isinstance(layout, QBoxLayout)
    layout.insertWidget(layout.indexOf(place), widget)
