"""Trains the nucleus detector, and writes its weights. It needs `torch` and `onnx`.

    python -m tools.detector REFERENCE_DATA resources/detector.onnx

A large network learns from the labels first; the small one that is shipped then learns from both
the labels and the large one. It takes about three minutes on a GPU. Without one it runs on the
processor, at a second or more a step.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from tools.detector.crops import Library
from tools.detector.datasets import DATA_SETS, read_data_set
from tools.detector.examples import Example, model_labelled_fields, real_example, synthetic_example
from tools.detector.network import Network, export
from tools.detector.training import train

SHARES = {"tnbc": 0.36, "dsb2018": 0.15, "bttfa": 0.15, "cytology": 0.05, "synthetic": 0.29}
"""How often a crop comes from each source."""


def examples(reference_data: Path, smears: int) -> list[Example]:
    fields = [field for name in DATA_SETS for field in read_data_set(reference_data, name)]
    fields = [field for field in fields if not field.held_out]
    with ProcessPoolExecutor() as pool:
        return [
            *pool.map(real_example, fields + model_labelled_fields(reference_data)),
            *pool.map(synthetic_example, range(smears), chunksize=4),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path)
    parser.add_argument("weights", type=Path, help="the ONNX file to write")
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--smears", type=int, default=1700, help="synthetic fields to render")
    parser.add_argument("--without", choices=DATA_SETS, help="a data set to leave out")
    parser.add_argument("--no-teacher", action="store_true", help="learn from the labels alone")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    material = examples(arguments.reference_data, arguments.smears)
    library = Library(material, "cuda" if torch.cuda.is_available() else "cpu")
    shares = {source: share for source, share in SHARES.items() if source != arguments.without}
    torch.backends.cudnn.benchmark = True
    teacher = None
    if not arguments.no_teacher:
        torch.manual_seed(arguments.seed)
        teacher = Network(widths=(32, 64, 128, 160), blocks=(1, 2, 2, 2))
        train(teacher, library, shares, steps=arguments.steps // 2)
        teacher.eval()
    torch.manual_seed(arguments.seed)
    network = Network()
    train(network, library, shares, steps=arguments.steps, teacher=teacher)
    export(network, arguments.weights)


if __name__ == "__main__":
    main()
