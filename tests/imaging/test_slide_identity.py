import numpy as np
import openslide

from tools.testing.small_slides import write_small_slide
from xcyt.imaging.pyramid import read_label
from xcyt.imaging.slide import Slide

LABEL = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


def test_a_slide_is_known_by_its_pixels_whatever_its_name_or_label(tmp_path):
    first = Slide(write_small_slide(tmp_path / "a.tif", 1, label=LABEL))
    assert Slide(write_small_slide(tmp_path / "b.tif", 1)).key == first.key
    pixels = first.whole().pixels.copy()
    pixels[20:36, 20:36] = 0  # One nucleus, far from any patch that is read at full resolution.
    assert Slide(write_small_slide(tmp_path / "c.tif", pixels)).key != first.key


def test_the_key_that_cases_have_stored_never_changes(tmp_path):
    blocks = (np.arange(48).reshape(4, 4, 3) * 5).astype(np.uint8).repeat(128, 0).repeat(128, 1)
    assert (
        Slide(write_small_slide(tmp_path / "a.tif", blocks)).key
        == "6d6defae79c5083ab9ec40c2cd262693"
    )


def test_a_label_is_read_and_is_no_part_of_the_smear(tmp_path):
    labelled = write_small_slide(tmp_path / "a.tif", label=LABEL)
    np.testing.assert_array_equal(read_label(labelled), LABEL)
    assert Slide(labelled).width == 900
    assert read_label(write_small_slide(tmp_path / "b.tif")) is None


def test_a_scanners_label_or_else_its_picture_of_the_glass(reference_data):
    for name, kind in (("CMU-1-Small-Region.svs", "label"), ("test3-TRITC 2 (560).ndpi", "macro")):
        path = reference_data / "formats" / name
        with openslide.OpenSlide(path) as slide:
            expected = slide.associated_images[kind].convert("RGB")
        np.testing.assert_array_equal(read_label(path), expected)
