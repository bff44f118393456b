"""What the frozen teacher makes of each bare photo. It never changes, so it is worked out once."""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from maskid.parallel import map_ordered
from maskid.progress import Progress
from maskid.training.augment import cover, to_input
from maskid.training.device import fast_precision, shard_count, threads_divided
from maskid.training.faces import LEAST_READ, FaceSet
from maskid.training.network import Network

_CHUNK = 100
_COVERED_WEIGHT = 0.6


class Targets(NamedTuple):
    """Unit vectors (n, d) on the CPU that the student's f_u + f_l and f_u should point along."""

    whole: Tensor
    upper: Tensor


def embed(network: Network, x: Tensor) -> Tensor:
    """Unit vectors (n, outputs, d) on the CPU, of inputs anywhere."""
    device = next(network.parameters()).device

    def run(chunk: Tensor) -> Tensor:
        with torch.no_grad(), fast_precision(device):
            return F.normalize(torch.stack(network(chunk.to(device)), 1).float(), dim=2).cpu()

    if (shards := shard_count(device)) == 1:
        return torch.cat([run(chunk) for chunk in x.split(_CHUNK)])
    with threads_divided(shards):
        return torch.cat(list(map_ordered(run, x.split(_CHUNK // 4))))


def teacher_targets(
    teacher: Network, faces: FaceSet, paper_loss: bool, progress: Progress, deadline: float = np.inf
) -> Targets:
    """Targets for the first faces: all of them, or those reached by ``deadline`` on the monotonic clock.

    With ``paper_loss``, the teacher is split in halves and its f_u is the target for f_u. But a network
    not trained in halves has a poor f_u. So otherwise that target is the teacher's whole embedding, moved
    towards its embedding of the covered face, with what all faces share taken out of both.
    """
    chunks = []
    for start in range(0, len(faces), _CHUNK):
        x = to_input(torch.from_numpy(faces[start : start + _CHUNK].crops()))
        plain = embed(teacher, x)
        chunks.append(plain if paper_loss else torch.stack([plain[:, 0], embed(teacher, cover(x))[:, 0]], 1))
        done = start + len(x)
        progress("Asking the teacher", done, len(faces))
        if time.monotonic() > deadline and done >= LEAST_READ and faces.people[0] != faces.people[done - 1]:
            break
    whole, second = torch.cat(chunks).unbind(1)
    if not paper_loss:
        second = F.normalize(whole - whole.mean(0) + _COVERED_WEIGHT * F.normalize(second - second.mean(0)))
    return Targets(*(_unmasked(vectors, faces[: len(vectors)]) for vectors in (whole, second)))


def person_centres(vectors: Tensor, people: Tensor) -> Tensor:
    """Each person's mean direction, (people, d)."""
    return F.normalize(torch.zeros(int(people.max()) + 1, vectors.shape[1]).index_add_(0, people, vectors))


def _unmasked(vectors: Tensor, faces: FaceSet) -> Tensor:
    """A photo in a real mask has no bare twin: its target is the mean of its person's bare photos, if any."""
    people, worn = torch.from_numpy(faces.people), torch.from_numpy(faces.worn)[:, None]
    means = person_centres(vectors * ~worn, people)[people]
    return torch.where(worn & means.any(1, keepdim=True), means, vectors)
