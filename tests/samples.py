"""Where the shipped synthetic fields and their true outlines are."""

from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "sample_images"


def sample(name):
    """The arguments that give `xcyt analyze` a sample with its outlines."""
    return SAMPLES / f"{name}.png", "--outlines", SAMPLES / f"{name}.geojson"
