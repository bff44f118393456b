"""The upper-lower network's ablations, each trained on the same number of samples.

python -m benchmarks.ablations [--epochs 4.5] [--only NAME]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import research
from maskid.models.pack import load_pack
from maskid.training.recipe import Recipe
from maskid.training.run import train

_PAPER = Recipe.paper()
ABLATIONS = {
    "default": Recipe(),
    "--seed 1": Recipe(seed=1),
    "--no-selection": Recipe(selection=False),
    "--no-teacher-loss": Recipe(teacher_weight=0),
    "--no-recognition-loss": Recipe(recognition=False),
    "--lambda 0.5": Recipe(teacher_weight=0.5),
    "--lambda 20": Recipe(teacher_weight=20),
    **{f"--templates {count}": Recipe(templates=count) for count in (0, 1, 5, 20)},
    "--paper-loss": _PAPER,
    "--paper-loss --no-selection": replace(_PAPER, selection=False),
    "--paper-loss --no-recognition-loss": replace(_PAPER, recognition=False),
    **{f"--paper-loss --lambda {weight}": replace(_PAPER, teacher_weight=weight) for weight in (0.1, 0.7)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=float, default=4.5)
    parser.add_argument("--only", choices=ABLATIONS, help="one row, as in --only=--no-selection")
    arguments = parser.parse_args()
    pack = load_pack(research.pack_folder())
    print("| Options | Samples | Bare | Masked, `uln` | Masked, `default` |")
    for name in [arguments.only] if arguments.only else ABLATIONS:
        recipe = replace(ABLATIONS[name], epochs=arguments.epochs)
        with tempfile.TemporaryDirectory() as out:
            record = train(research.root() / "data" / "celeba", Path(out), pack, recipe)
        rows = [(name, record.samples, record.student_scores, "uln")]
        if name == "default":
            rows.insert(0, ("the teacher, with `arcface` for `uln`", 0, record.teacher_scores, "arcface"))
        for label, samples, scores, method in rows:
            figures = (scores[method].bare, scores[method].masked, scores["default"].masked)
            print(f"| {label} | {samples:,} |", *(f"{100 * figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
