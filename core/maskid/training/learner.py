"""One network, its optimiser and one step of learning."""

from functools import reduce
from operator import add

import torch
from torch import Tensor, nn

from maskid.parallel import map_ordered
from maskid.training.augment import augment, to_input
from maskid.training.batches import Batch
from maskid.training.device import fast_precision, shard_count, threads_divided
from maskid.training.halves import HALVES
from maskid.training.losses import arcface_loss, selective_teacher_loss
from maskid.training.network import Network
from maskid.training.recipe import Recipe
from maskid.training.targets import Targets, person_centres

_FROZEN_SHARE = 0.15  # EdgeFace's first stage: a quarter of a step's time, for no measured gain
_HEAD_BOOST = 8.0
_WIDEST = 768
_RETREAT = 0.25
_SPILL, _BARE_WEIGHT = 0.25, 2.0


class Learner(nn.Module):
    """Trains ``network`` on faces of ``people`` (n,), numbered from 0. A teacher has no ``targets``.

    From scratch, the class centres of the recognition loss are learnt. In fine-tuning they stay at the
    teacher's mean for each person, and batch normalisation keeps its statistics.
    """

    centres: Tensor

    def __init__(
        self, network: Network, recipe: Recipe, people: Tensor, targets: Targets | None, device: torch.device
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.device = network, recipe, device
        self._people, self._targets = people, targets
        if targets is None:
            self.centres = nn.Parameter(torch.randn(int(people.max()) + 1, network.dimensions) * 0.01)
        else:
            centres = person_centres(targets.whole, people)
            self.centres = nn.Parameter(centres, requires_grad=recipe.architecture is not None)
        self.to(device)
        self.optimiser: torch.optim.Optimizer
        if recipe.architecture is None:
            network.freeze(_FROZEN_SHARE)
            self.optimiser = torch.optim.AdamW(
                _groups(network), betas=(0.9, 0.99), weight_decay=0, fused=True
            )
        else:
            group = {"params": self.parameters(), "boost": 1.0}
            self.optimiser = torch.optim.SGD([group], recipe.rate, momentum=0.9, weight_decay=5e-4)

    def step(self, batch: Batch, position: float) -> Tensor:
        """Learn from one batch, at a ``position`` (0 to 1) of the schedule. Returns `losses`."""
        recipe = self.recipe
        for group in self.optimiser.param_groups:
            group["lr"] = recipe.rate_at(position) * group["boost"]
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]

        def learn(shard: Batch) -> tuple[Tensor, ...]:
            losses = self.losses(shard) * len(shard.rows) / len(batch.rows)
            total = losses[0] * recipe.recognition + losses[1] * recipe.teacher_weight
            return losses.detach(), *torch.autograd.grad(total, weights, materialize_grads=True)

        scratch = recipe.architecture is not None  # then batch normalisation needs the batch whole
        shards = batch.shards(1 if scratch else shard_count(self.device))
        with threads_divided(len(shards)):
            self.network.train(scratch)
            losses, *gradients = (
                reduce(add, parts) for parts in zip(*map_ordered(learn, shards), strict=True)
            )
            self.network.eval()
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.grad = gradient.contiguous()
            if not scratch:
                nn.utils.clip_grad_norm_(weights, max(recipe.teacher_weight, 1.0))
            self.optimiser.step()
        return losses

    @torch.no_grad()
    def finish(self, start: Network) -> None:
        """After fine-tuning, take the weights below the heads part of the way back to the ``start``.

        That keeps more of what the teacher knew of faces and masks unlike those trained on.
        """
        if not self.recipe.paper_loss:
            first = start.weights()
            for name, weight in self.network.weights().items():
                if not name.startswith(HALVES):
                    weight.lerp_(first[name].to(self.device), _RETREAT)

    def losses(self, batch: Batch) -> Tensor:
        """The recognition loss and the teacher loss, (2,)."""
        x, masked = to_input(batch.crops.to(self.device)), batch.masked.to(self.device)
        x = augment(x, masked, batch.dice.to(self.device)) if self.recipe.augment else x
        with fast_precision(self.device):
            outputs = self.network(x)
        whole, upper = outputs[0].float(), outputs[-1].float()
        recognition = arcface_loss(whole, self.centres, self._people[batch.rows].to(self.device))
        if self._targets is None:
            return torch.stack([recognition, torch.zeros_like(recognition)])
        to_whole, to_upper = (target[batch.rows].to(self.device) for target in self._targets)
        spill, bare_weight = (0.0, 1.0) if self.recipe.paper_loss else (_SPILL, _BARE_WEIGHT)
        if not self.recipe.selection:
            upper, to_upper = whole, to_whole
        teacher = selective_teacher_loss(whole, upper, to_whole, to_upper, masked, spill, bare_weight)
        return torch.stack([recognition, teacher])


def _groups(network: Network) -> list[dict[str, object]]:
    """Parameters by the factor on their learning rate.

    The new heads have furthest to go. Adam moves every weight equally far, so a layer's output moves in
    proportion to its inputs' number: layers wider than EdgeFace's, on which the rate was chosen, are slowed.
    """
    groups: dict[float, list[Tensor]] = {}
    for name, weight in network.weights().items():
        if weight.requires_grad:
            slowed = min(1.0, _WIDEST / weight[0].numel())
            groups.setdefault(slowed * (_HEAD_BOOST if name.startswith(HALVES) else 1), []).append(weight)
    return [{"params": weights, "boost": boost} for boost, weights in groups.items()]
