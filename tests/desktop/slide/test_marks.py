from xcyt.app.desktop.canvas.camera import Camera
from xcyt.app.desktop.slide.marks import GROUP, Mark, uncrowded


def test_from_far_off_only_the_foremost_of_neighbouring_marks_is_drawn():
    far, second, first = (Mark((x, 0, x + 400, 400), "", GROUP) for x in (30_000, 500, 0))
    whole = Camera(picture=(40_000, 40_000), view=(800, 800)).fitted()
    assert uncrowded(whole, [far, second, first]) == [far, first]
    assert uncrowded(whole.zoomed(10), [far, second, first]) == [far, second, first]
