import numpy as np
import pytest

from tools.testing.random_cases import random_case
from xcyt.archive.store import Archive
from xcyt.case import Category


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def archive():
    with Archive() as opened:
        yield opened


@pytest.fixture
def draft(archive, random):
    """Stores a new case with these details."""

    def store(nuclei=12, **details):
        case = random_case(random, nuclei, **details)
        archive.save(None, case)
        return case

    return store


@pytest.fixture
def sign(archive):
    def signed(case, category=Category.BENIGN):
        model = archive.load(case.id).model
        return archive.sign(case, category=category, signer="Tester", model=model)

    return signed
