"""The controls, colours and message boxes that panels and dialogs share."""
