"""What people touch: the window, the command line and printed pages."""
