"""Renders the three synthetic sample fields, with their true outlines.

python -m tools.build.samples
"""

from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tools.smear import Debris, Microscope, Specimen, render
from xcyt.imaging.field import Field
from xcyt.nuclei.formats import write_outlines
from xcyt.nuclei.nucleus import Nucleus

FOLDER = Path(__file__).parents[2] / "sample_images"

SAMPLES = {
    # Flat, orderly sheets of small, even nuclei, and a few bare ones.
    "benign": (
        Specimen(
            nuclei=40,
            radius_um=3.7,
            chromatin=0.26,
            clump_um=0.5,
            membrane=0.55,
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
            radius_um=5.1,
            size_spread=0.11,
            irregularity=0.022,
            chromatin=0.37,
            clump_um=0.6,
            membrane=0.6,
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
            radius_um=5.8,
            size_spread=0.17,
            elongation=0.25,
            irregularity=0.035,
            chromatin=0.4,
            clump_um=0.75,
            membrane=0.65,
            nucleoli=1.7,
            cluster_size=9,
            spacing=1.1,
            single=0.22,
            bare=0.25,
            cytoplasm=1.9,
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
        nuclei = [Nucleus(outline=outline[::2]) for outline in outlines]
        write_outlines(FOLDER / f"{name}.geojson", nuclei, Field(pixels=pixels))


if __name__ == "__main__":
    main()
