import csv

import numpy as np
import pytest

from xcyt.study import performance


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr(performance, "_DRAWS", 40)


@pytest.fixture
def table(tmp_path):
    """Writes columns to a CSV file."""

    def write(columns, name="table.csv", **dialect):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **dialect).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write


@pytest.fixture
def generator():
    return np.random.default_rng(0)
