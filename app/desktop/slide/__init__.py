"""A whole slide in the main window. None of it is loaded until a case has a slide."""
