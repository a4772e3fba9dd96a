"""The Help menu's pages."""

from collections.abc import Iterator
from importlib import metadata

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QMainWindow,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from xcyt.assessment.model import Model

from ...report.wording import NOTICE
from ..commands import Commands
from ..dialogs.printing import PrintDialog
from ..widgets.controls import message_box, run_dialog
from ..widgets.layouts import column
from ..widgets.theme import ICONS
from ..workspace import Workspace

_MOUSE = (
    ("Outline a nucleus, or redraw one", "Drag round it"),
    ("Outline a nucleus that was missed", "Click it"),
    ("Bring in a greyed nucleus", "Click it"),
    ("Move part of a boundary", "Click the nucleus, then drag its edge"),
    ("Select several", "Shift with a click or a drag"),
    ("Zoom at the cursor", "Wheel"),
    ("Pan", "Middle button, Space with a drag, or arrows"),
)
_CREDIT = (
    "The methods and the three cohorts are those of W. H. Wolberg, W. N. Street and "
    "O. L. Mangasarian, University of Wisconsin. Xcyt is free software under the MIT licence."
)


def add_help_commands(commands: Commands, workspace: Workspace, window: QMainWindow) -> None:
    commands.add("help.keys", "&Mouse and keys", lambda: show_keys(window), "F1")
    commands.add(
        "help.model_facts", "Model &facts", lambda: show_model_facts(window, workspace.model)
    )
    commands.add("help.about", "&About Xcyt", lambda: show_about(window))


def show_keys(window: QMainWindow) -> None:
    table = QTreeWidget(columnCount=2)
    table.setHeaderHidden(True)
    table.setRootIsDecorated(False)
    table.setAccessibleName("Mouse and keys")
    groups = {"Mouse": list(_MOUSE)} | {
        action.iconText(): list(_keys(menu))
        for action, menu in _submenus(window.menuBar()).items()
        if action.isVisible()
    }
    for title, rows in groups.items():
        if rows:
            group = QTreeWidgetItem(table, [title])
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            group.addChildren([QTreeWidgetItem(list(row)) for row in rows])
    table.expandAll()
    table.setColumnWidth(0, 310)
    dialog = QDialog(window)
    dialog.setWindowTitle("Mouse and keys")
    dialog.resize(660, 600)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(table, buttons))
    run_dialog(dialog)


def show_model_facts(window: QMainWindow, in_use: Model) -> None:
    from ...report.model_facts import model_facts_page

    run_dialog(PrintDialog(model_facts_page(in_use), window))


def show_about(window: QMainWindow) -> None:
    box = message_box(
        window, "About Xcyt", f"Xcyt {metadata.version('xcyt')}\n\n{NOTICE}\n\n{_CREDIT}"
    )
    box.setIconPixmap(QIcon(str(ICONS / "xcyt.svg")).pixmap(56, 56))
    run_dialog(box)


def _submenus(parent: QWidget) -> dict[QAction, QMenu]:
    """Not by `QAction.menu()`, after which PySide 6.9 may delete the menu."""
    menus = parent.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
    return {menu.menuAction(): menu for menu in menus if menu.title()}


def _keys(menu: QMenu) -> Iterator[tuple[str, str]]:
    submenus = _submenus(menu)
    for action in filter(QAction.isVisible, menu.actions()):
        if inner := submenus.get(action):
            yield from ((f"{action.iconText()}: {name}", key) for name, key in _keys(inner))
        elif key := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield action.text().replace("&", "").removesuffix("…").partition(":")[0], key
