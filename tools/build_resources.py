"""Refits the shipped model on the cohort tables, and writes it to resources/.

python -m tools.build_resources
"""

import re
from pathlib import Path

from xcyt.models.fitting import fit_wisconsin
from xcyt.models.model import model_json

ROOT = Path(__file__).parents[1]


def main() -> None:
    _write_json("model.json", model_json().dump_json(fit_wisconsin(), indent=1))


def _write_json(name: str, indented: bytes) -> None:
    """Write each innermost list on one line, so that a change is easy to read."""
    text = re.sub(r"\[[^][{}]*\]", lambda part: re.sub(r"\n *", "", part[0]), indented.decode())
    (ROOT / "resources" / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
