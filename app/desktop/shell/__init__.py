"""The main window: its start, layout, menus, help and error messages."""
