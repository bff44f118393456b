"""From a dataset and a pack to a finished upper-lower pack."""

import hashlib
import json
import math
import shutil
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import onnx
import torch

from maskid.errors import ModelError
from maskid.matching.calibration import write_calibrations
from maskid.matching.methods import METHODS
from maskid.matching.reference import PACK_FILE
from maskid.models.pack import Pack, load_pack
from maskid.models.recognisers import OnnxRecogniser
from maskid.progress import Progress, silent
from maskid.training import architectures
from maskid.training.batches import Batches
from maskid.training.device import pick_device
from maskid.training.faces import FaceSet, landmark_finder, read_faces, renumbered, split_people
from maskid.training.halves import split_head, with_standard_input
from maskid.training.learner import Learner
from maskid.training.loop import run_schedule
from maskid.training.network import Network
from maskid.training.recipe import ARCHITECTURES, Recipe
from maskid.training.record import Accepts, Point, Record
from maskid.training.targets import Targets, teacher_targets
from maskid.training.validation import HeldOut, plain_only
from maskid.training.workspace import load_saved, save_whole, workspace

_READING_SHARE, _ASKING_SHARE, _TEACHER_SHARE = 0.2, 0.3, 0.4  # the most of the time left that each may take
_HELD_OUT_MOST, _HELD_OUT_A_MINUTE = 1000, 100


def train(
    dataset: Path,
    out: Path,
    pack: Pack,
    recipe: Recipe | None = None,
    progress: Progress = silent,
    device: str | None = None,
    restart: bool = False,
) -> Record:
    """Train an upper-lower network on a folder of person folders, and write it to ``out`` as a pack.

    ``pack`` gives the detector, and the teacher unless the recipe trains one. Calling this again after an
    interruption resumes from the last checkpoint, unless ``restart`` is set.
    """
    started, recipe, chosen = time.monotonic(), recipe or Recipe(), pick_device(device)
    recogniser = pack.recogniser
    if not isinstance(recogniser, OnnxRecogniser):
        raise ModelError(f"Training needs a pack of ONNX models, and {pack.name} is not one. Choose another.")
    if not recipe.architecture:
        teacher = with_standard_input(onnx.load(recogniser.path), recogniser.mean, recogniser.std)
        student = split_head(teacher)  # refuses an untrainable network before any photo is read
    most = min(_HELD_OUT_MOST, round(_HELD_OUT_A_MINUTE * (recipe.minutes or _HELD_OUT_MOST)))
    photos, held_out_photos = split_people(dataset, most)
    listing = hashlib.sha256(ascii([path.relative_to(dataset) for _, path in photos]).encode()).hexdigest()
    settings = {"dataset": listing, "teacher": recogniser.sha256, **asdict(recipe)}
    torch.manual_seed(recipe.seed)
    with workspace(out, settings, restart) as work:
        budget = 60 * recipe.minutes if recipe.minutes else math.inf
        if not (work / "notes.json").exists():
            notes: list[str] = []
            tools = (pack.detector, landmark_finder(progress, notes), progress, notes)
            read_faces(held_out_photos, work / "held-out.rgb", *tools).save()
            deadline = time.monotonic() + _READING_SHARE * budget
            read_faces(photos, work / "training.rgb", *tools, deadline).save()
            (work / "notes.json").write_text(json.dumps(notes))
        faces, held_out = renumbered(FaceSet.load(work / "training.rgb")), FaceSet.load(work / "held-out.rgb")
        run = _Run(work, pack, recipe, faces, HeldOut.of(held_out), chosen, progress, started + budget)
        teacher_pack = pack
        if recipe.architecture:
            teacher, student = run.train_teacher(recipe.architecture)
            teacher_pack = run.export(teacher, "teacher", out / "teacher")
        teacher_scores = run.assess_teacher(teacher_pack, calibrate=teacher_pack is not pack)
        student_pack = run.export(run.train_student(teacher, student), "uln", out)
        scores = run.assess(student_pack, "student", calibrate=True)
        notes = json.loads((work / "notes.json").read_bytes())
        if recipe.minutes and len(run.faces) < len(photos):
            notes.append(f"In the time given, training used {len(run.faces):,} of {len(photos):,} photos.")
        record = Record(
            teacher=teacher_pack.name,
            teacher_source=None if recipe.architecture else pack.source,
            dataset=dataset.resolve().name,
            people=len(set(run.faces.people)),
            photos=len(run.faces),
            held_out_people=len(set(held_out.people)),
            device=chosen.type,
            seconds=time.monotonic() - started,
            recipe=recipe,
            history=(*run.history[:-1], replace(run.history[-1], held_out=scores["uln"])),
            teacher_scores=teacher_scores,
            student_scores=scores,
            notes=tuple(notes),
        )
        record.write(out)
    return record


@dataclass
class _Run:
    """The stages of a run. ``deadline`` is on the monotonic clock."""

    work: Path
    pack: Pack
    recipe: Recipe
    faces: FaceSet
    held_out: HeldOut
    device: torch.device
    progress: Progress
    deadline: float
    history: list[Point] = field(default_factory=list)

    def train_teacher(self, name: str) -> tuple[onnx.ModelProto, onnx.ModelProto]:
        """A teacher trained from scratch, and an untrained network like it for the student."""
        teacher, student = (architectures.build(ARCHITECTURES[name], self.recipe.seed + i) for i in (0, 1))
        seconds = _TEACHER_SHARE * (self.deadline - time.monotonic())
        return self._fit("teacher", teacher, self.recipe.for_teacher(), None, seconds), split_head(student)

    def train_student(self, teacher: onnx.ModelProto, student: onnx.ModelProto) -> onnx.ModelProto:
        file = self.work / "targets.pt"
        if not file.exists():
            frozen = Network(split_head(teacher) if self.recipe.paper_loss else teacher).to(self.device)
            deadline = time.monotonic() + _ASKING_SHARE * (self.deadline - time.monotonic())
            save_whole(
                tuple(teacher_targets(frozen, self.faces, self.recipe.paper_loss, self.progress, deadline)),
                file,
            )
        targets = Targets(*load_saved(file))
        self.faces = renumbered(self.faces[: len(targets.whole)])
        return self._fit("student", student, self.recipe, targets, self.deadline - time.monotonic())

    def export(self, model: onnx.ModelProto, name: str, folder: Path) -> Pack:
        folder.mkdir(exist_ok=True)
        shutil.copyfile(self.pack.detector.path, folder / self.pack.detector.path.name)
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
        return load_pack(folder.resolve())

    def assess_teacher(self, pack: Pack, calibrate: bool) -> dict[str, Accepts]:
        """`assess`, which also shows how much time to keep back for assessing the student."""
        began = time.monotonic()
        scores = self.assess(pack, "teacher", calibrate)
        self.deadline -= 1.7 * (time.monotonic() - began) + 1
        return scores

    def assess(self, pack: Pack, role: str, calibrate: bool) -> dict[str, Accepts]:
        """A pack's held-out scores by method. With ``calibrate``, its calibration is written too."""
        names = ["default", "arcface", "uln"] if pack.recogniser.has_upper else ["default", "arcface"]
        describers = {name: METHODS[name].describer(pack) for name in names}
        described = {
            name: self.held_out.describe(describer, f"Validating the {role} ({name})", self.progress)
            for name, describer in describers.items()
            if name != "arcface"
        }
        described["arcface"] = plain_only(described["default"])
        if calibrate:
            fitted = {
                describers[name].vector_space: self.held_out.calibrate(described[name]) for name in names
            }
            write_calibrations(Path(pack.source) / PACK_FILE, fitted)
        return {name: self.held_out.score(described[name]) for name in names}

    def _fit(
        self, stage: str, model: onnx.ModelProto, recipe: Recipe, targets: Targets | None, seconds: float
    ) -> onnx.ModelProto:
        learner = Learner(Network(model), recipe, torch.from_numpy(self.faces.people), targets, self.device)
        batches, checkpoint = Batches(self.faces, recipe), self.work / f"{stage}.pt"
        self.history += run_schedule(
            stage, learner, batches, self.held_out, seconds, checkpoint, self.progress
        )
        learner.finish(Network(model))
        return learner.network.to_onnx()
