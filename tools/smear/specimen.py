"""What lies on the slide, and where. Lengths are in microns."""

from dataclasses import dataclass, replace

import numpy as np

from xcyt.arrays import Floats

ANGLES = np.linspace(-np.pi, np.pi, 96, endpoint=False)
"""Every shape is given by its radius in each of these directions from its centre."""
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@dataclass(frozen=True, kw_only=True)
class Debris:
    """How many there are of each thing that is not a nucleus.

    Attributes:
        pallor: How much paler a red cell is at its middle.
        smudges: Faint, granular remains of cells.
        flakes: Angular, creased scales of keratin, such as the skin leaves on a needle or a slide.
        fluid: The depth of the stained film over the whole slide.
        fibres: The depth of fibrous stroma.
        precipitate: The depth of the granules that protein and stain leave all over the slide.
        refraction: How dark the rims of red cells are, as in a smear seen with no coverslip.
    """

    red_cells: int = 0
    pallor: float = 0.3
    bubbles: int = 0
    stain_pools: int = 0
    smudges: int = 0
    dust: int = 0
    streaks: int = 0
    flakes: int = 0
    fluid: float = 0.3
    fibres: float = 0.0
    precipitate: float = 0.0
    refraction: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Specimen:
    """A population of cells, spread as a smear.

    Attributes:
        radius_um: That of the median nucleus.
        size_spread: The standard deviation of log radius.
        elongation: The mean log ratio of a nucleus's axes.
        irregularity: The waviness of the nuclear membrane, as a share of the radius.
        chromatin: The contrast of chromatin, as a share of its mean density.
        clump_um: The size of its clumps.
        membrane: How much darker the nuclear membrane is.
        nucleoli: The mean number in a nucleus.
        depth_spread: The standard deviation of log density from one nucleus to the next.
        cytoplasm: A cell's radius over its nucleus's.
        cytoplasm_grain: The contrast of granules and vacuoles in it.
        folds: How much it thickens where it is creased or curled.
        cluster_size: The mean number of cells in a cluster.
        spacing: The least distance between two nuclei over the sum of their radii. Below 1 they
            overlap.
        gap_um: The window left between cells that press together; below 0 they lie over each other.
        single: The share of cells that lie alone.
        bare: The share of those which have lost their cytoplasm.
        defocused: The share of cells that lie out of the plane of focus.
        cell_type: What the cells are, in the words of `xcyt.CellType`.
        lobe_spacing: For segmented nuclei such as neutrophils', the distance between two lobes
            over the sum of their radii. Below 1 they clump. 0 for nuclei with no lobes.
        nucleus_depth: Multiplies the optical density of the chromatin.
        cytoplasm_depth: Multiplies that of the cytoplasm.
        admixed: Other populations on the same slide. Their extent and debris are not used.
    """

    width_um: float = 248.0
    height_um: float = 186.0
    nuclei: int = 36
    radius_um: float = 4.0
    size_spread: float = 0.08
    elongation: float = 0.18
    irregularity: float = 0.015
    chromatin: float = 0.16
    clump_um: float = 0.55
    membrane: float = 0.3
    nucleoli: float = 0.4
    depth_spread: float = 0.1
    cytoplasm: float = 2.0
    cytoplasm_grain: float = 0.14
    folds: float = 0.0
    cluster_size: float = 14.0
    spacing: float = 1.35
    gap_um: float = -1.6
    single: float = 0.2
    bare: float = 0.5
    defocused: float = 0.0
    cell_type: str = "epithelial"
    lobe_spacing: float = 0.0
    nucleus_depth: float = 1.0
    cytoplasm_depth: float = 1.0
    admixed: tuple["Specimen", ...] = ()
    debris: Debris = Debris()


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    """A nucleus and its cytoplasm, as radii along `ANGLES` from the nucleus's centre.

    Attributes:
        lobes: (n, 3) x, y and radius of each lobe of a segmented nucleus, whose `nucleus` is
            then their convex hull.
    """

    population: Specimen
    centre: Floats
    nucleus: Floats
    cytoplasm: Floats | None
    defocus_um: float
    lobes: Floats | None = None

    @property
    def outline_um(self) -> Floats:
        return np.asarray(self.centre + self.nucleus[:, None] * DIRECTIONS)


def lay_out(specimen: Specimen, seed: int) -> list[Cell]:
    """The cells that `render` draws with this seed, in the order of its outlines."""
    rng = np.random.default_rng([seed, 0])
    cells: list[Cell] = []
    extent = np.array([specimen.width_um, specimen.height_um])
    for population in (specimen, *specimen.admixed):
        alone = round(population.nuclei * population.single)
        clusters = max(1, round((population.nuclei - alone) / population.cluster_size))
        sizes = rng.multinomial(population.nuclei - alone, rng.dirichlet(np.full(clusters, 4.0)))
        for size in [*sizes, *[1] * alone]:
            _add_cluster(cells, size, population, extent, rng)
    return [_moulded(cell, cells) for cell in cells]


def wavy(rng: np.random.Generator, amount: float, *, harmonics: int = 9) -> Floats:
    """Factors near 1 along `ANGLES`, whose standard deviation is about `amount`."""
    orders = np.arange(2, harmonics + 2)
    sizes = rng.standard_normal(harmonics) / orders * 2
    phases = rng.uniform(0, 2 * np.pi, harmonics)
    waves: Floats = np.exp(amount * np.cos(ANGLES[:, None] * orders + phases) @ sizes)
    return waves


def oval(radius: float, log_ratio: float, heading: float) -> Floats:
    """The radii of an ellipse with the area of a circle of this radius."""
    stretch = np.exp(log_ratio / 2)
    turned = ANGLES - heading
    radii: Floats = radius / np.hypot(np.cos(turned) / stretch, np.sin(turned) * stretch)
    return radii


def _add_cluster(
    cells: list[Cell], size: int, specimen: Specimen, extent: Floats, rng: np.random.Generator
) -> None:
    """Grow a cluster outward from a free spot, each cell as near to the spot as it will fit."""
    margin = 0.2 if size > 1 else 0.0
    spots = rng.uniform(margin, 1 - margin, (8 if size > 1 else 2, 2)) * extent
    centres = np.array([cell.centre for cell in cells]).reshape(-1, 2)
    room = np.linalg.norm(spots[:, None] - centres, axis=2).min(axis=1, initial=np.inf)
    origin = spots[room.argmax()]
    grain = rng.uniform(0, np.pi)
    along = np.array([np.cos(grain), np.sin(grain)])
    for placed in range(size):
        cell = _cell(specimen, rng, heading=grain + rng.normal(0, 0.7), alone=size == 1)
        reach = 1.6 * specimen.radius_um * specimen.spacing * np.sqrt(placed + 0.2)
        offsets = rng.normal(0, reach, (160, 2))
        offsets = offsets[np.linalg.norm(offsets, axis=1).argsort()]
        places = origin + offsets + 0.6 * np.outer(offsets @ along, along)
        free = _separation(places, cell, cells) > specimen.spacing * rng.uniform(0.94, 1.08)
        free &= ((places > 0) & (places < extent)).all(axis=1)
        if free.any():
            cells.append(replace(cell, centre=places[free.argmax()]))


def _cell(specimen: Specimen, rng: np.random.Generator, *, heading: float, alone: bool) -> Cell:
    radius = specimen.radius_um * np.exp(specimen.size_spread * rng.normal())
    log_ratio = min(rng.gamma(3, specimen.elongation / 3), 1.5)
    nucleus = oval(radius, log_ratio, heading) * wavy(rng, specimen.irregularity)
    lobes = _lobes(radius, specimen.lobe_spacing, rng) if specimen.lobe_spacing else None
    if lobes is not None:
        nucleus = _hull(lobes)
    # Cytoplasm gathers on one side of the nucleus and has a frayed edge.
    lopsided = 1 + rng.uniform(0.1, 0.7) * np.cos(ANGLES - rng.uniform(0, 2 * np.pi))
    rim = specimen.radius_um * (specimen.cytoplasm - 1) * rng.lognormal(0, 0.2) * lopsided
    cytoplasm = (nucleus + radius) / 2 + rim * wavy(rng, 0.15, harmonics=7)
    bare = alone and rng.random() < specimen.bare
    defocused = rng.random() < specimen.defocused
    return Cell(
        population=specimen,
        lobes=lobes,
        centre=np.zeros(2),
        nucleus=nucleus,
        cytoplasm=None if bare else cytoplasm,
        defocus_um=rng.uniform(0.8, 1.5) if defocused else rng.uniform(0, 0.16),
    )


def _lobes(radius: float, spacing: float, rng: np.random.Generator) -> Floats:
    """Two to five lobes, or a band of many, along a bent line about as wide as the nucleus."""
    band = rng.random() < 0.15
    count = 8 if band else int(rng.integers(2, 6))
    sizes = radius * (0.36 if band else 0.78 / np.sqrt(count)) * rng.lognormal(0, 0.14, count)
    sizes /= spacing**0.45
    steps = (sizes + np.roll(sizes, 1)) * (
        0.55 if band else spacing * rng.uniform(0.75, 1.25, count)
    )
    bends = rng.normal(rng.uniform(3.5, 5.5) / count, 0.2 if band else 0.45, count)
    places = (steps * np.exp(1j * (rng.uniform(0, 2 * np.pi) + bends.cumsum()))).cumsum()
    places -= places.mean()
    return np.column_stack([places.real, places.imag, sizes])


def _hull(lobes: Floats) -> Floats:
    """The radii of the convex hull of circles."""
    support = (DIRECTIONS @ lobes[:, :2].T + lobes[:, 2]).max(axis=1)
    return np.asarray((support / np.maximum(DIRECTIONS @ DIRECTIONS.T, 1e-3)).min(axis=1))


def _separation(places: Floats, cell: Cell, others: list[Cell]) -> Floats:
    """At each place, the least distance to another nucleus over their radii along that line."""
    if not others:
        return np.full(len(places), np.inf)
    toward = np.array([other.centre for other in others]) - places[:, None]
    turns = np.arctan2(toward[..., 1], toward[..., 0]) / (2 * np.pi)
    back = (turns * len(ANGLES)).round().astype(int) % len(ANGLES)
    forth = (back + len(ANGLES) // 2) % len(ANGLES)
    theirs = np.array([other.nucleus for other in others])[np.arange(len(others)), back]
    ratios = np.linalg.norm(toward, axis=2) / (cell.nucleus[forth] + theirs)
    return np.asarray(ratios.min(axis=1))


def _moulded(cell: Cell, cells: list[Cell]) -> Cell:
    """The cell with its cytoplasm flattened against each neighbour's of its population."""
    alike = [other for other in cells if other.population is cell.population]
    others = [other for other in alike if other is not cell and other.cytoplasm is not None]
    if cell.cytoplasm is None or not others:
        return cell
    toward = np.array([other.centre for other in others]) - cell.centre
    distances = np.linalg.norm(toward, axis=1)
    larger_by = cell.nucleus.mean() - np.array([other.nucleus.mean() for other in others])
    walls = np.maximum((distances + larger_by - cell.population.gap_um) / 2, 0.1)
    facing = np.maximum(DIRECTIONS @ toward.T / distances, 1e-3)
    # A soft minimum rounds the corners.
    limits = np.column_stack([cell.cytoplasm, walls / facing])
    radii = (limits**-16.0).sum(axis=1) ** (-1 / 16)
    return replace(cell, cytoplasm=np.maximum(radii, cell.nucleus))
