"""Turns the pictures that one file holds into fields: one for each scene, at its sharpest plane."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from xcyt.arrays import Floats, Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import check_size, on_white
from xcyt.imaging.field import Field
from xcyt.imaging.scale import Scale

MOST_PLANES = 1000
MOST_SCENE_PIXELS, MOST_PLANE_PIXELS = 300_000_000, 2_000_000_000
"""In one file: of all its scenes, which are kept, and of all their planes, which are only read."""

Index = Mapping[str, int]
"""A place along each of a file's axes, such as `{"Z": 2, "C": 0}`."""

_SAME_VIEW = 0.75
"""The correlation of coarse detail above which two pictures show the same part of a smear."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Stack:
    """Pictures of one size that a file keeps together, not yet decoded.

    Attributes:
        focal: Whether the file says that they are planes of one scene. If it does not, they are
            compared, since a stack may as well be of different fields.
    """

    size: tuple[int, int]
    planes: Sequence[Callable[[], Image.Image]]
    scale: Scale
    focal: bool = True


def stacks_along(
    sizes: Index,
    decode: Callable[[Index], Image.Image],
    scale: Scale,
    *,
    unsure_axes: str = "",
) -> Iterator[Stack]:
    """A stack along Z for each place on the other axes, such as the stage's positions.

    Args:
        sizes: The length of each axis, X and Y among them.
        decode: Gives the picture at an index over all axes but X, Y and the colours C and S.
        unsure_axes: Those that may run through focus or through different fields.
    """
    check_axes(sizes)
    axes = [axis for axis, size in sizes.items() if size > 1 and axis not in ("Y", "X", "C", "S")]
    through = [axis for axis in axes if axis == "Z" or axis in unsure_axes]

    def indices(names: Sequence[str]) -> list[dict[str, int]]:
        places = product(*(range(sizes[name]) for name in names))
        return [dict(zip(names, place, strict=True)) for place in places]

    for scene in indices([axis for axis in axes if axis not in through]):
        yield Stack(
            size=(sizes["X"], sizes["Y"]),
            planes=[partial(decode, scene | plane) for plane in indices(through)],
            scale=scale,
            focal=not any(axis in unsure_axes for axis in through),
        )


def check_axes(sizes: Index) -> None:
    """Refuse what is not a bright-field picture, or has too many planes."""
    if sizes.get("T", 1) > 1:
        raise InputError(f"it is a time series of {sizes['T']} frames; export the one in focus")
    channels = sizes.get("C", 1)
    if channels > 1 and (channels != 3 or sizes.get("S", 1) > 1):
        raise InputError(
            f"it has {channels} channels, as fluorescence does; a colour or grey bright-field "
            "picture is needed"
        )
    _check_planes(math.prod(size for axis, size in sizes.items() if axis not in tuple("YXCS")))


def _check_planes(count: int) -> None:
    if count > MOST_PLANES:
        raise InputError(f"it has {count:,} planes, and at most {MOST_PLANES:,} are accepted")


def rgb_order(names: Sequence[str], colours: Sequence[Sequence[int]] = ()) -> list[int]:
    """Which of three channels are red, green and blue: by name, by display colour, or in order."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", name).lower() for name in names)
    words = (re.search(r"\b([rgb])(ed|ot|reen|rün|lue|lau)?\b", name) for name in spaced)
    named = [word[1] if word else "" for word in words]
    shown = ["rgb"[int(np.argmax(colour))] for colour in colours]
    found = next((each for each in (named, shown) if sorted(each) == ["b", "g", "r"]), list("rgb"))
    return [found.index(colour) for colour in "rgb"]


def joined_channels(
    read: Callable[[Index], NDArray[Any]], index: Index, order: Sequence[int]
) -> NDArray[Any]:
    """(height, width, samples) at an index, from the channels in `order`; with none, as it is."""
    if not order:
        return np.atleast_3d(read(index))
    return np.dstack([read({**index, "C": at}) for at in order])


def sharpness(pixels: Pixels) -> float:
    """The variance of the Laplacian of a picture, smoothed enough that noise counts for little."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1)
    return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item() ** 2)


def plane_words(plane: int, planes: int) -> str:
    """What follows a field's name to say which plane it is; empty if there is only one."""
    return f", plane {plane + 1} of {planes} (the sharpest)" if planes > 1 else ""


def scene_words(scene: int, scenes: int) -> str:
    return f", scene {scene + 1} of {scenes}" if scenes > 1 else ""


def fields_of(stacks: Sequence[Stack], name: str) -> list[Field]:
    """A field for each scene, named with its scene and plane. A reduced copy of one is no scene.

    Raises:
        InputError: There is no picture, or they are past a limit, which is checked first.
    """
    if not stacks:
        raise InputError("it is damaged or cut short (it holds no picture)")
    for stack in stacks:
        check_size(*stack.size)
    _check_planes(sum(len(stack.planes) for stack in stacks))
    read = [math.prod(stack.size) * len(stack.planes) for stack in stacks]
    kept = (math.prod(s.size) if s.focal else total for s, total in zip(stacks, read, strict=True))
    if sum(read) > MOST_PLANE_PIXELS or sum(kept) > MOST_SCENE_PIXELS:
        raise InputError(
            f"a file's scenes may have at most {MOST_SCENE_PIXELS // 10**6} megapixels together, "
            f"and their planes {MOST_PLANE_PIXELS // 10**6:,}; export those that matter"
        )
    found = [field for stack in stacks for field in _sharpest_of_each_view(stack)]
    found = [field for field in found if not any(_is_reduced(field, other) for other in found)]
    return [
        replace(field, name=f"{name}{scene_words(scene, len(found))}{field.name}")
        for scene, field in enumerate(found)
    ]


def _sharpest_of_each_view(stack: Stack) -> Iterator[Field]:
    """The sharpest of each run of planes that show one view, named only by its plane."""
    best = previous = _field(stack.planes[0](), stack.scale)
    first = chosen = 0
    greatest = sharpness(best.pixels) if len(stack.planes) > 1 else 0
    for at, decode in enumerate(stack.planes[1:], start=1):
        field = _field(decode(), stack.scale)
        if not (stack.focal or _same_view(field, previous)):
            yield replace(best, name=plane_words(chosen - first, at - first))
            first, greatest = at, -1
        if (found := sharpness(field.pixels)) > greatest:
            best, chosen, greatest = field, at, found
        previous = field
    yield replace(best, name=plane_words(chosen - first, len(stack.planes) - first))


def _field(image: Image.Image, scale: Scale) -> Field:
    ImageOps.exif_transpose(image, in_place=True)
    return Field(
        pixels=on_white(image),
        um_per_px=scale.um_per_px,
        scale_source=scale.source,
        synthetic=image.info.get("Xcyt") == "synthetic",
    )


def _is_reduced(field: Field, other: Field) -> bool:
    alike = math.isclose(field.width / field.height, other.width / other.height, rel_tol=0.05)
    return field.width < 0.9 * other.width and alike and _same_view(field, other)


def _same_view(one: Field, other: Field) -> bool:
    return float(np.vdot(_coarse_detail(one.pixels), _coarse_detail(other.pixels))) > _SAME_VIEW


def _coarse_detail(pixels: Pixels) -> Floats:
    """A unit vector that neither focus nor uneven light changes much."""
    small = cv2.resize(pixels, (48, 48), interpolation=cv2.INTER_AREA).mean(axis=2)
    detail = cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 2.5)
    inner = detail[4:-4, 4:-4] - detail[4:-4, 4:-4].mean()
    return np.asarray(inner / (np.linalg.norm(inner) or 1))
