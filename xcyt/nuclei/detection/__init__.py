"""Finds nuclei with a neural network, and chooses those that count."""
