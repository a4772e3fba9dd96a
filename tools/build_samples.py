"""Renders the three synthetic sample fields, with their true outlines.

python -m tools.build_samples
"""

import json
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tools.smear import Debris, Microscope, Specimen, render

FOLDER = Path(__file__).parent.parent / "sample_images"

SAMPLES = {
    # Flat, orderly sheets of small, even nuclei, and a few bare ones.
    "benign": (
        Specimen(
            nuclei=40,
            radius_um=3.7,
            cluster_size=18,
            spacing=1.22,
            single=0.1,
            bare=1,
            cytoplasm=2.4,
            debris=Debris(red_cells=22, dust=2, stain_pools=2, fluid=0.35),
        ),
        0,
    ),
    # Larger, more varied nuclei with small nucleoli, in looser groups.
    "borderline": (
        Specimen(
            nuclei=37,
            radius_um=4.4,
            size_spread=0.11,
            irregularity=0.022,
            chromatin=0.2,
            nucleoli=1,
            cluster_size=11,
            spacing=1.15,
            single=0.14,
            cytoplasm=2.2,
            debris=Debris(red_cells=28, dust=3, stain_pools=2, fluid=0.4),
        ),
        1,
    ),
    # Large, pleomorphic nuclei with coarse chromatin, in ragged clusters and alone.
    "malignant": (
        Specimen(
            nuclei=38,
            radius_um=6,
            size_spread=0.17,
            elongation=0.25,
            irregularity=0.035,
            chromatin=0.26,
            clump_um=0.75,
            nucleoli=1.7,
            cluster_size=9,
            spacing=1.1,
            single=0.22,
            bare=0.25,
            cytoplasm=1.9,
            defocused=0.05,
            debris=Debris(red_cells=45, dust=5, stain_pools=5, fluid=0.6),
        ),
        2,
    ),
}


def main() -> None:
    label = PngInfo()
    label.add_text("Xcyt", "synthetic")
    for name, (specimen, seed) in SAMPLES.items():
        pixels, outlines = render(specimen, Microscope(), seed)
        Image.fromarray(pixels).save(FOLDER / f"{name}.png", pnginfo=label, optimize=True)
        rings = [[*ring, ring[0]] for ring in (o[::2].round(2).tolist() for o in outlines)]
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "Polygon", "coordinates": [ring]},
                "properties": {"objectType": "annotation"},
            }
            for ring in rings
        ]
        collection = {"type": "FeatureCollection", "features": features}
        (FOLDER / f"{name}.geojson").write_text(json.dumps(collection) + "\n")


if __name__ == "__main__":
    main()
