"""Runs a learner through its schedule, with progress, validation and checkpoints."""

import math
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from maskid.errors import MaskidError
from maskid.parallel import WORKERS
from maskid.progress import Progress
from maskid.training.batches import Batches
from maskid.training.learner import Learner
from maskid.training.record import Point, point_from
from maskid.training.validation import HeldOut
from maskid.training.workspace import load_saved, save_whole

CHECKPOINT_SECONDS = 30.0
_POINTS = 40
_VALIDATE_EVERY = 10  # points
_LOADERS = 6


@dataclass
class _State:
    """``seconds`` is the stage's time budget, ``spent`` the part of it used."""

    seconds: float
    spent: float = 0.0
    step: int = 0
    history: list[Point] = field(default_factory=list)


def run_schedule(
    stage: str,
    learner: Learner,
    batches: Batches,
    held_out: HeldOut,
    seconds: float,
    checkpoint: Path,
    progress: Progress,
) -> list[Point]:
    """Train until the epochs or the ``seconds`` run out, going on from ``checkpoint`` if it exists.

    The learning rate follows whichever is further spent, so a run that the clock ends still ends annealed.
    The last point has no held-out score: the caller measures the exported network.
    """
    state = _restore(learner, checkpoint) if checkpoint.exists() else _State(seconds)
    steps = math.ceil(learner.recipe.epochs * len(batches.faces) / batches.size)
    began, saved = time.monotonic() - state.spent, time.monotonic()
    losses: list[torch.Tensor] = []

    def position() -> float:
        return min(1.0, max(state.step / steps, state.spent / max(state.seconds, 1e-3)))

    if position() == 1 and state.history:
        return state.history
    loaders = (
        0 if learner.device.type == "cpu" else min(WORKERS - 1, _LOADERS)
    )  # a GPU outruns one core's masks
    try:
        for batch in DataLoader(batches, None, sampler=range(state.step, steps), num_workers=loaders):
            before = position()
            losses.append(learner.step(batch, before))
            state.step, state.spent = state.step + 1, time.monotonic() - began
            progress(f"Training the {stage}", int(1000 * position()), 1000)
            mark, last_mark = int(position() * _POINTS), int(before * _POINTS)
            if mark > last_mark:
                due = mark < _POINTS and mark // _VALIDATE_EVERY > last_mark // _VALIDATE_EVERY
                scores = held_out.score_network(learner.network) if due else None
                state.history.append(Point(stage, state.step * batches.size, *_means(losses), scores))
                losses.clear()
            if mark == _POINTS:
                break
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                _save(learner, state, checkpoint)
                saved = time.monotonic()
    except KeyboardInterrupt:
        _save(learner, state, checkpoint)
        raise
    except torch.OutOfMemoryError:
        raise MaskidError(
            "The GPU ran out of memory. Train again with --restart and a smaller --batch."
        ) from None
    _save(learner, state, checkpoint)
    return state.history


def _means(losses: list[torch.Tensor]) -> tuple[float, float]:
    recognition, teacher = torch.stack(losses).mean(0).tolist()
    if not math.isfinite(recognition + teacher):
        raise MaskidError("Training diverged. Train again with --restart and a lower --rate.")
    return recognition, teacher


def _save(learner: Learner, state: _State, path: Path) -> None:
    save_whole((learner.state_dict(), learner.optimiser.state_dict(), asdict(state)), path)


def _restore(learner: Learner, path: Path) -> _State:
    weights, optimiser, state = load_saved(path)
    learner.load_state_dict(weights)
    learner.optimiser.load_state_dict(optimiser)
    return _State(**state | {"history": list(map(point_from, state["history"]))})
