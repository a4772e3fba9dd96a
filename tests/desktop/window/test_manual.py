"""The manual names only menus' commands and keys that the window has."""

import re

from PySide6.QtGui import QKeySequence

from tests.manual import PAGES, matches


def test_every_menu_command_in_the_manual_exists(user):
    menus = {
        menu.text().replace("&", ""): {
            re.sub("[&…]", "", action.text()) for action in menu.menu().actions()
        }
        for menu in user.window.menuBar().actions()
    }
    named = {each for page in PAGES for each in matches(r"\*(\w+)\s+▸\s+([^*]+)\*", page)}
    assert len(named) > 20
    missing = [
        (menu, words)
        for menu, words in named
        if not any(text.startswith(" ".join(words.split())) for text in menus[menu])
    ]
    assert missing == []


def test_every_key_with_ctrl_in_the_manual_is_a_commands(user):
    keys = [key for each in user.window.commands.actions.values() for key in each.shortcuts()]
    named = {
        key.replace("Enter", "Return") for page in PAGES for key in matches(r"Ctrl\+[\w+]+", page)
    }
    assert len(named) > 10
    assert [each for each in named if QKeySequence(each) not in keys] == []
