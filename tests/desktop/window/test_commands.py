from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMenu, QTreeWidget


def test_every_command_is_in_a_menu(user):
    menus = user.window.menuBar().findChildren(QMenu)
    placed = {action for menu in menus for action in menu.actions()}
    actions = user.window.commands.actions
    assert [command_id for command_id, action in actions.items() if action not in placed] == []


def test_no_key_is_one_that_macos_keeps_for_itself(user):
    """Qt's Ctrl is the Command key there."""
    actions = user.window.commands.actions.values()
    keys = {key.toString() for action in actions for key in action.shortcuts()}
    assert not keys & {"Ctrl+H", "Ctrl+Alt+H", "Ctrl+M", "Ctrl+Space", "Ctrl+Tab", "Ctrl+`"}


def test_the_list_of_keys_has_those_of_submenus(user):
    def read(dialog):
        anywhere = Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive
        types = dialog.findChild(QTreeWidget).findItems("Cell type", anywhere)
        assert set("DITBCH") <= {each.text(1) for each in types}

    with user.answering(QDialog, read):
        user.press("F1")
