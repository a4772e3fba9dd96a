"""The main window: its start, layout, menus and commands."""
