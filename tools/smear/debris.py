"""Paints what is not a nucleus: fluid, stroma, red cells, stain, dirt, streaks and bubbles."""

import numpy as np

from tools.smear.canvas import Patch
from tools.smear.microscope import Stain, density
from tools.smear.specimen import ANGLES, Cell, Debris, Specimen, oval, wavy
from xcyt.arrays import Floats

_SOOT = density((120, 116, 112))
_KERATIN = density((226, 204, 186))
_RED_CELL_RADIUS_UM = 3.2


def paint_debris(
    slide: Patch, specimen: Specimen, cells: list[Cell], stain: Stain, rng: np.random.Generator
) -> None:
    debris = specimen.debris
    extent = np.array([specimen.width_um, specimen.height_um])

    def anywhere(count: int) -> Floats:
        return rng.uniform(0, extent, (count, 2))

    _film(slide, debris.fluid, stain, rng)
    if debris.fibres:
        _stroma(slide, debris.fibres, stain, rng)
    if debris.precipitate:
        _precipitate(slide, cells, debris.precipitate, stain, rng)
    for place in anywhere(debris.stain_pools):
        _stain_pool(slide, place, stain, rng)
    for place in _in_groups(anywhere(debris.smudges), rng):
        _smudge(slide, place, stain, rng)
    for place in _clear_of(cells, _in_groups(anywhere(debris.bubbles), rng), 4.0):
        _bubble(slide, place, rng)
    for place in _clear_of(cells, _in_groups(anywhere(debris.red_cells), rng), 4.5):
        _red_cell(slide, place, debris, stain, rng)
    for place in _clear_of(cells, anywhere(debris.dust), 3.0):
        _dust(slide, place, stain, rng)
    heading = rng.uniform(0, 2 * np.pi)
    for place in _in_groups(anywhere(debris.streaks), rng):
        _streak(slide, place, heading + rng.normal(0, 0.25), stain, rng)
    for place in anywhere(debris.flakes):
        radius_um = specimen.radius_um * rng.lognormal(np.log(1.7), 0.4)
        if len(_clear_of(cells, place[None], radius_um)):
            _flake(slide, place, radius_um, stain, rng)


def _in_groups(places: Floats, rng: np.random.Generator) -> Floats:
    """The places, with about half moved to touch the one before."""
    grouped = places.copy()
    for index in np.flatnonzero(rng.random(len(places))[1:] < 0.5) + 1:
        turn = rng.uniform(0, 2 * np.pi)
        step = rng.uniform(1.5, 2.4) * _RED_CELL_RADIUS_UM
        grouped[index] = grouped[index - 1] + step * np.array([np.cos(turn), np.sin(turn)])
    return grouped


def _clear_of(cells: list[Cell], places: Floats, by_um: float) -> Floats:
    centres = np.array([cell.centre for cell in cells]).reshape(-1, 2)
    radii = np.array([cell.nucleus.max() for cell in cells])
    clear = (np.linalg.norm(places[:, None] - centres, axis=2) > radii + by_um).all(axis=1)
    return np.asarray(places[clear])


def _film(slide: Patch, depth: float, stain: Stain, rng: np.random.Generator) -> None:
    drift = 0.5 * slide.noise(rng, 60, stretch=2) + 0.2 * slide.noise(rng, 9, stretch=4)
    granules = 0.16 * slide.noise(rng, 1.0) + 0.1 * slide.noise(rng, 3.0)
    slide.add((depth * np.exp(drift + granules), density(stain.fluid)))


def _stroma(slide: Patch, depth: float, stain: Stain, rng: np.random.Generator) -> None:
    for colour in stain.cytoplasm:
        extent = (1.5 * slide.noise(rng, 40) + 0.4 * slide.noise(rng, 4) + 0.5).clip(0, 1)
        fibres = np.exp(0.45 * slide.noise(rng, rng.uniform(0.8, 2.5), stretch=rng.uniform(2, 12)))
        slide.add((depth * extent * fibres / 2, density(colour)))


def _precipitate(
    slide: Patch, cells: list[Cell], depth: float, stain: Stain, rng: np.random.Generator
) -> None:
    """Granules of a micron or two, thicker in places, of which few lie on the cells."""
    grain_um = rng.uniform(0.7, 2.4)
    height = 0.9 * slide.noise(rng, grain_um) + 0.45 * slide.noise(rng, grain_um / 2)
    height += 0.3 * slide.noise(rng, 25) - rng.uniform(0.7, 2)
    body = (height * rng.uniform(1, 3)).clip(0, 1) * np.exp(0.35 * slide.noise(rng, 6))
    for cell in cells:
        away = np.hypot(slide.x - cell.centre[0], slide.y - cell.centre[1])
        body[away < 1.3 * cell.nucleus.mean()] *= 0.15
    slide.add((depth * body, density(stain.nucleus) + rng.uniform(0, 0.7) ** 2 * _SOOT))


def _stain_pool(slide: Patch, place: Floats, stain: Stain, rng: np.random.Generator) -> None:
    radius = rng.lognormal(np.log(9), 0.7)
    radii = oval(radius, rng.uniform(0, 1.4), rng.uniform(0, np.pi)) * wavy(rng, 0.25)
    patch = slide.around(place, radii.max() + 2 * radius)
    depth = patch.depth(radii) + 0.25 * radius * patch.noise(rng, radius / 2, stretch=3)
    body = patch.cover(depth, radius * rng.uniform(0.3, 1.6))
    body *= rng.uniform(0.15, 0.8) * np.exp(0.2 * patch.noise(rng, 1.2, stretch=2))
    patch.add((body, density(stain.cytoplasm[rng.integers(2)])))


def _smudge(slide: Patch, place: Floats, stain: Stain, rng: np.random.Generator) -> None:
    radius = rng.lognormal(np.log(2.5), 0.6)
    radii = oval(radius, rng.uniform(0, 0.8), rng.uniform(0, np.pi)) * wavy(rng, 0.15)
    patch = slide.around(place, radii.max() + radius)
    body = patch.cover(patch.depth(radii) + 0.2 * radius * patch.noise(rng, 2.0), 0.6 * radius)
    grains = 1 + rng.uniform(0.2, 1.5) * patch.noise(rng, rng.uniform(0.6, 1.6))
    dye = density(stain.nucleus) + rng.uniform(0, 2) * _SOOT
    patch.add((body * grains * (rng.lognormal(np.log(0.05), 0.5) / dye.mean()), dye))


def _red_cell(
    slide: Patch, place: Floats, debris: Debris, stain: Stain, rng: np.random.Generator
) -> None:
    radius = _RED_CELL_RADIUS_UM * rng.lognormal(0, 0.08)
    radii = oval(radius, rng.uniform(0, 0.22), rng.uniform(0, np.pi)) * wavy(rng, 0.02)
    patch = slide.around(place, radii.max() + 5)
    depth = patch.depth(radii)
    cover = patch.cover(depth, rng.uniform(0.4, 0.6 + 0.2 * debris.fluid))
    middle = patch.spot(rng.normal(0, 0.2, 2), 0.42 * radius, 2.2)
    body = cover * (1 - rng.uniform(0, 2) * debris.pallor * middle) * rng.lognormal(-0.15, 0.25)
    # It displaces the fluid, which gathers round it.
    patch.densities[:] *= 1 - rng.uniform(0.2, 0.6) * cover[..., None]
    halo = (1 - cover) * np.exp(depth.clip(max=0) / 1.4) * debris.fluid * rng.uniform(0, 0.6)
    patch.add((body, density(stain.red_cell)), (halo, density(stain.fluid)))
    if debris.refraction:
        depth += rng.uniform(0, 0.35) * patch.noise(rng, 3)
        rim, within = (np.exp(-(((depth - at) / 0.35) ** 2)) for at in (0, rng.uniform(1, 1.6)))
        patch.add((debris.refraction * (rim + rng.uniform(0, 0.3) * within), _SOOT))


def _bubble(slide: Patch, place: Floats, rng: np.random.Generator) -> None:
    radius = rng.lognormal(np.log(2.0), 0.75)
    radii = oval(radius, rng.uniform(0, 0.15), rng.uniform(0, np.pi))
    patch = slide.around(place, radii.max() + 4)
    depth = patch.depth(radii)
    # It pushes the fluid aside, and bends light away at its rim.
    patch.densities[:] *= 1 - rng.uniform(0.5, 1) * patch.cover(depth)[..., None]
    rim = rng.uniform(0, 1.1) ** 5 * np.exp(-((depth / rng.uniform(0.25, 0.9)) ** 2))
    patch.add((rim.astype(np.float32), _SOOT))


def _dust(slide: Patch, place: Floats, stain: Stain, rng: np.random.Generator) -> None:
    """A speck of dirt or of precipitated stain, or the shadow of one on the optics."""
    radius = rng.lognormal(np.log(0.7), 0.9)
    radii = oval(radius, rng.uniform(0, 1), rng.uniform(0, np.pi)) * wavy(rng, 0.3, harmonics=20)
    patch = slide.around(place, radii.max() + 8)
    body = patch.cover(patch.depth(radii) + 0.25 * radius * patch.noise(rng, 1.0))
    body *= np.exp(0.7 * patch.noise(rng, 1.0))
    if rng.random() < 0.3:
        patch.add((0.15 * body, _SOOT), defocus_um=2.0)
    else:
        dye = _SOOT if rng.random() < 0.6 else density(stain.nucleus)
        patch.add((rng.uniform(0.4, 1.6) * body, dye))


def _flake(
    slide: Patch, place: Floats, radius: float, stain: Stain, rng: np.random.Generator
) -> None:
    """A thin polygon with creases, specks and an edge that bends the light in places."""
    sides = rng.integers(5, 9)
    facing = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.3, 0.3, sides) + rng.random()) / sides
    nearness = np.cos(ANGLES[:, None] - facing) / rng.lognormal(0, 0.12, sides)
    radii = oval(0.9 * radius, rng.uniform(0, 0.6), rng.uniform(0, np.pi)) / nearness.max(axis=1)
    patch = slide.around(place, radii.max() + 8)
    depth = patch.depth(radii * wavy(rng, 0.05, harmonics=16)) + 0.2 * patch.noise(rng, 2)
    cover = patch.cover(depth, 0.4)
    creases = np.exp(-30 * patch.noise(rng, 7, stretch=3) ** 2) * patch.noise(rng, 10).clip(0)
    edge = np.exp(-((depth / 0.5) ** 2)) * (0.6 + 0.6 * patch.noise(rng, 7)).clip(0)
    specks = (2 * (patch.noise(rng, 0.9) - rng.uniform(2, 3.5))).clip(0, 1)
    dirt = rng.uniform(0.05, 0.5) * (edge + cover * creases) + 0.6 * cover * specks
    body = cover * np.exp(rng.uniform(0.1, 0.4) * (patch.noise(rng, 5) + patch.noise(rng, 1.2)))
    dyes = (*map(density, stain.cytoplasm), _KERATIN, _KERATIN, _SOOT)
    dye = dyes[rng.integers(len(dyes))]
    patch.densities[:] *= 1 - rng.uniform(0, 0.9) * cover[..., None]
    patch.add(
        (body * (rng.uniform(0.08, 0.35) / dye.mean()), dye),
        (dirt.astype(np.float32), _SOOT),
        defocus_um=rng.choice([0, 0, 0.6, 1.2]),
    )


def _streak(
    slide: Patch, place: Floats, heading: float, stain: Stain, rng: np.random.Generator
) -> None:
    """Chromatin drawn out of crushed nuclei into a skein of threads."""
    length = rng.lognormal(np.log(40), 0.6)
    patch = slide.around(place, 1.2 * length)
    along = patch.x * float(np.cos(heading)) + patch.y * float(np.sin(heading))
    across = patch.y * float(np.cos(heading)) - patch.x * float(np.sin(heading))
    taper = (1 - (along / length) ** 2).clip(0)
    threads = np.zeros_like(along)
    for _ in range(rng.integers(1, 7)):
        sway = rng.uniform(0, 0.08) * length * np.sin(along / length * 3 + rng.uniform(0, 7))
        course = sway + rng.normal(0, 0.12) * along + rng.uniform(0, 1.5) * patch.noise(rng, 22)
        lumps = np.exp(rng.uniform(0.3, 0.8) * patch.noise(rng, 11) + 0.2 * patch.noise(rng, 3))
        width = (rng.lognormal(np.log(0.4), 0.6) * taper * lumps).clip(max=3)
        cover = patch.cover(width - np.abs(across - course)) * (taper > 0)
        threads = np.hypot(threads, rng.uniform(0.3, 1.2) * cover)
    if rng.random() < 0.5:
        remnant = oval(rng.uniform(1.5, 3.5), rng.uniform(0.3, 1.2), heading) * wavy(rng, 0.2)
        threads = np.maximum(threads, patch.cover(patch.depth(remnant) + 0.4 * patch.noise(rng, 2)))
    patch.add((threads * np.exp(0.2 * patch.noise(rng, 1.0)), density(stain.nucleus)))
