import numpy as np

from xcyt.nuclei.index import Column, NucleusIndex, box_of, changed_span
from xcyt.nuclei.nucleus import Nucleus


def square(random):
    return Nucleus(outline=np.array([(0, 0), (9, 0), (9, 9), (0, 9)]) + random.uniform(0, 99, 2))


def edits(random):
    """Tuples of nuclei, each the last with a run replaced, removed, added or turned round."""
    nuclei = ()
    for _ in range(300):
        start, stop = sorted(random.integers(len(nuclei) + 1, size=2))
        fresh = tuple(square(random) for _ in range(random.integers(4)))
        middle = nuclei[start:stop][::-1] if random.random() < 0.5 else ()
        nuclei = nuclei[:start] + fresh + middle + nuclei[stop:]
        yield nuclei


def test_only_the_span_that_changed_is_named():
    a, b, c, d = (object() for _ in range(4))
    assert changed_span((a, b, c), (a, d, c)) == (slice(1, 2), slice(1, 2))
    assert changed_span((a, b, c), (a, c)) == (slice(1, 2), slice(1, 1))
    assert changed_span((a, a), (a, a, a)) == (slice(2, 2), slice(2, 3))
    assert changed_span((), (a,)) == (slice(0, 0), slice(0, 1))


def test_an_index_that_follows_edits_equals_one_made_afresh():
    index = NucleusIndex()
    for nuclei in edits(np.random.default_rng(0)):
        earlier, held = index, index.touching((0, 0, 50, 50))
        index = NucleusIndex(nuclei, earlier)
        assert index.by_id == {each.id: each for each in nuclei}
        near = [each for each in nuclei if max(box_of(each.outline)[:2]) <= 50]
        assert index.touching((0, 0, 50, 50)) == near
        assert earlier.touching((0, 0, 50, 50)) == held


def test_a_column_works_out_only_the_new_rows():
    random, asked = np.random.default_rng(0), []
    column = Column(lambda some: asked.extend(some) or [each.outline[0] for each in some], 2)
    nuclei = [square(random) for _ in range(50)]
    column.of(nuclei)
    nuclei[20] = square(random)
    np.testing.assert_array_equal(column.of(nuclei), [each.outline[0] for each in nuclei])
    assert asked[50:] == [nuclei[20]]
