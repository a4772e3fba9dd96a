"""The jobs that the window, the command line and Python all run."""
