"""Everything that was fitted, under one version."""

from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from importlib.resources import files

# Loaded now: if PySide came between pydantic and this, its import hook would break the loading.
import pydantic.types  # noqa: F401
from pydantic import TypeAdapter

from xcyt.diagnosis.classifier import CohortClassifier
from xcyt.prognosis.recurrence import PrognosisModel


@dataclass(frozen=True, kw_only=True)
class Model:
    """The models for diagnosis and prognosis from an image, and for the nine visual features.

    Attributes:
        version: A name and a digest of the contents, so that no two models share one.
        description: What it was fitted on and how, in a sentence.
    """

    version: str
    description: str = ""
    diagnosis: CohortClassifier
    prognosis: PrognosisModel
    visual: CohortClassifier

    def named(self, name: str) -> "Model":
        """The model with the version that its contents have under that name."""
        contents = model_json().dump_json(replace(self, version=""))
        return replace(self, version=f"{name}-{sha256(contents).hexdigest()[:8]}")


@cache
def model_json() -> TypeAdapter[Model]:
    return TypeAdapter(Model)


@cache
def shipped_model() -> Model:
    """The model of the Wisconsin cohorts, as `tools.build.models` wrote it."""
    return model_json().validate_json((files("xcyt.resources") / "model.json").read_bytes())
