"""The losses, the graph runner, the head's split and the paper's recipe. These need no research data."""

import io
import math
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest

from maskid.errors import InputError, MaskidError
from maskid.faces.find import find_faces
from maskid.faces.landmarks import typical_landmarks
from maskid.masks.outline import usable
from maskid.training.recipe import ARCHITECTURES, Recipe

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from maskid.matching.descriptors import covered  # noqa: E402
from maskid.training import architectures, augment, losses  # noqa: E402
from maskid.training.batches import Batches, first_templates  # noqa: E402
from maskid.training.faces import FaceSet  # noqa: E402
from maskid.training.halves import split_head, with_standard_input  # noqa: E402
from maskid.training.learner import Learner  # noqa: E402
from maskid.training.network import Network  # noqa: E402
from maskid.training.targets import teacher_targets  # noqa: E402
from maskid.training.validation import accepted  # noqa: E402

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def faces(pack, group, tmp_path_factory):
    crops = np.stack([face.crop for face in find_faces(pack.detector, group)])
    file, rows = tmp_path_factory.mktemp("faces") / "faces.rgb", np.arange(len(crops))
    crops.tofile(file)
    return FaceSet(file, rows, rows, np.stack([typical_landmarks()] * len(crops)), rows < 0)


@pytest.fixture(scope="module")
def x(faces):
    return augment.to_input(torch.from_numpy(faces.crops())).contiguous()


def run_onnx(model, x):
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return [torch.from_numpy(y) for y in session.run(None, {session.get_inputs()[0].name: x.numpy()})]


def assert_close(a, b):
    torch.testing.assert_close(a, b, rtol=1e-3, atol=2e-4 * float(b.detach().abs().max()))


def test_the_teacher_loss_selects_by_mask():
    # First input, masked: whole vectors 90° apart, upper 60°. Second, bare: whole 45° apart, upper 180°.
    whole, teacher_whole = torch.tensor([[2.0, 0], [1, 1]]), torch.tensor([[0, 5.0], [3, 0]])
    upper, teacher_upper = torch.tensor([[1, 3**0.5], [1, 0]]), torch.tensor([[4.0, 0], [-1, 0]])
    given = (whole, upper, teacher_whole, teacher_upper, torch.tensor([True, False]))
    assert losses.selective_teacher_loss(*given) == pytest.approx((0.5 + 0.292893) / 2, abs=1e-5)
    spilt = ((0.5 + 0.25 * 1) + 2 * (0.292893 + 0.25 * 2)) / 2
    assert losses.selective_teacher_loss(*given, 0.25, 2) == pytest.approx(spilt, abs=1e-5)


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [
        (30, 0.241234),  # ln(1 + e^(64 (cos 60° − cos(30° + 0.5))))
        (60, 53.915444),  # 64 (cos 30° − cos(60° + 0.5))
        (180, 79.341617),  # past π the margin is constant: 64 (cos 90° + 1 + 0.5 sin 0.5)
    ],
)
def test_arcface_against_worked_values(degrees, expected):
    vector = 7 * torch.tensor([[math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]])
    loss = losses.arcface_loss(vector, torch.tensor([[2.0, 0], [0, 3]]), torch.tensor([0]))
    assert loss == pytest.approx(expected, rel=1e-3)


def test_accepted_counts_pairs_above_the_best_impostor():
    angles = np.radians(
        [0, 10, 50, 100]
    )  # the nearest strangers are 40° apart; the second person's photos, 50°
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    assert accepted(vectors, vectors, np.array([0, 0, 1, 1])) == 0.5


class Residual(nn.Module):
    def __init__(self, *layers, shortcut=None):
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*layers), shortcut or nn.Identity()

    def forward(self, x):
        return self.body(x) + self.shortcut(x)


def unit(before, after, size, stride=1, groups=1, pad=None, linear=False):
    conv = nn.Conv2d(
        before, after, size, stride, size // 2 if pad is None else pad, groups=groups, bias=False
    )
    return nn.Sequential(conv, nn.BatchNorm2d(after), *([] if linear else [nn.PReLU(after)]))


def insightface_like(kind):
    """A narrow network with the layers of InsightFace's, as (its body, its head)."""
    if kind == "resnet":
        stages = [
            Residual(
                nn.BatchNorm2d(8), unit(8, 8, 3), unit(8, 8, 3, 2, linear=True), shortcut=unit(8, 8, 1, 2)
            )
            for _ in range(4)
        ]
        head = [nn.BatchNorm2d(8), nn.Flatten(), nn.Dropout(), nn.Linear(8 * 49, 64), nn.BatchNorm1d(64)]
        return nn.Sequential(unit(3, 8, 3), *stages, head[0]), nn.Sequential(*head[1:])
    stages = [
        nn.Sequential(unit(8, 8, 3, 2, groups=8), Residual(unit(8, 16, 1), unit(16, 8, 1, linear=True)))
        for _ in range(3)
    ]
    head = [unit(8, 8, 7, groups=8, pad=0, linear=True), nn.Flatten(), nn.Linear(8, 64), nn.BatchNorm1d(64)]
    return nn.Sequential(unit(3, 8, 3, 2), *stages), nn.Sequential(*head)


@pytest.fixture(scope="module", params=["resnet", "mobilefacenet"])
def exported(request, x):
    """The torch network, and its ONNX export with a batch fixed at one."""
    torch.manual_seed(0)
    network, file = nn.Sequential(*insightface_like(request.param)), io.BytesIO()
    for _ in range(30):
        network(x)  # gives the normalisation real statistics
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.eval(), (x[:1],), file, opset_version=11, dynamo=False)
    return network.requires_grad_(False), onnx.load_from_string(file.getvalue())


def test_the_halves_sum_to_the_embedding_and_the_upper_reads_four_rows(exported, x):
    (body, head), model = exported
    split = split_head(model)
    onnx.checker.check_model(split)
    whole, upper = run_onnx(split, x)
    assert_close(whole, head(body(x)))
    top = body(x) * (torch.arange(7) < 4)[:, None]
    assert_close(upper, head(top) - 3 / 7 * head(0 * top))  # the upper half keeps 4/7 of the bias
    assert split_head(split) == split


def test_a_network_of_raw_pixels_is_rescaled(exported, x):
    network, model = exported
    copy = onnx.load_from_string(model.SerializeToString())
    assert_close(run_onnx(split_head(with_standard_input(copy, 0, 1)), x)[0], network(127.5 * x + 127.5))


def learn(teacher, student, faces, recipe, steps):
    targets = teacher_targets(teacher, faces, recipe.paper_loss, lambda *_: None)
    learner = Learner(student, recipe, torch.from_numpy(faces.people), targets, CPU)
    return torch.stack([learner.step(Batches(faces, recipe)[step], 0.1) for step in range(steps)])


def test_the_student_learns_the_teacher_stays_and_the_export_matches(exported, faces, x):
    model = exported[1]
    original, teacher, student = model.SerializeToString(), Network(model), Network(split_head(model))
    before, recipe = student(x)[1].detach(), Recipe(rate=1e-3, augment=False, masked_share=1, templates=1)
    history = learn(teacher, student, faces, recipe, 30)
    assert history[-5:, 1].mean() < 0.7 * history[:5, 1].mean()
    assert teacher.to_onnx().SerializeToString() == model.SerializeToString() == original
    assert all(weight.grad is None for weight in teacher.parameters())
    assert not torch.allclose(student(x)[1], before, atol=1e-2)
    for saved, trained in zip(run_onnx(student.to_onnx(), x), student(x), strict=True):
        assert_close(saved, trained)


@pytest.mark.parametrize(
    ("change", "moves"),
    [
        ({}, {"top", "bottom"}),
        ({"recognition": False}, {"top"}),  # masked faces are judged by f_u alone
        ({"recognition": False, "selection": False}, {"top", "bottom"}),
    ],
)
def test_which_half_each_loss_trains(exported, faces, change, moves):
    split = split_head(exported[1])
    student, recipe = Network(split), Recipe(paper_loss=True, masked_share=1, **change)
    learn(Network(split), student, faces, recipe, 1)
    moved = [name for name, old in Network(split).weights().items() if not old.equal(student.weights()[name])]
    assert {name.partition("/")[0] for name in moved} & {"top", "bottom"} == moves


@pytest.mark.parametrize(
    ("name", "length", "convolutions"), [("uln", 128, 21), ("uln-m", 512, 21), ("uln-l", 512, 101)]
)
def test_the_papers_networks(name, length, convolutions, x):
    model = architectures.build(ARCHITECTURES[name])
    kinds = [node.op_type for node in model.graph.node]
    assert kinds.count("Conv") == convolutions
    assert kinds[-5:] == ["BatchNormalization", "Dropout", "Flatten", "Gemm", "BatchNormalization"]
    network = Network(model).requires_grad_(False)
    for statistic in network.buffers():
        statistic *= 4  # untrained variances would let the values grow until rounding decides them
    (saved,) = run_onnx(network.to_onnx(), x[:1])
    assert saved.shape == (1, length)
    assert_close(network(x[:1])[0], saved)


@pytest.mark.parametrize(
    ("name", "batch", "rates"),
    [
        ("uln", 192, [0.1] * 12 + [0.01] * 6 + [0.001] * 4 + [0.0001] * 2),
        ("uln-l", 128, [0.1] * 10 + [0.01] * 5 + [0.001] * 3 + [0.0001] * 2),
    ],
)
def test_the_papers_schedule(name, batch, rates):
    recipe = Recipe.paper(name)
    assert (recipe.batch, recipe.epochs, recipe.teacher_weight) == (batch, len(rates), 0.5)
    assert [recipe.rate_at(epoch / len(rates)) for epoch in range(len(rates))] == pytest.approx(rates)


@pytest.mark.parametrize(
    "wrong",
    [{"minutes": 0}, {"minutes": math.nan}, {"templates": 999}, {"teacher_weight": 0, "recognition": False}],
)
def test_impossible_recipes_are_refused(wrong):
    with pytest.raises(InputError):
        Recipe(**wrong)


def test_an_unknown_operator_is_named(exported):
    model = onnx.load_from_string(exported[1].SerializeToString())
    model.graph.node[0].op_type = "QLinearConv"
    with pytest.raises(MaskidError, match="QLinearConv"):
        Network(model)


def test_batches_mask_the_mouth_and_leave_the_forehead(faces):
    assert usable(typical_landmarks())
    assert [len(set(first_templates(count))) for count in (0, 1, 20)] == [1, 1, 20]
    for step in range(8):
        batch, black = (Batches(faces, Recipe(templates=count))[step] for count in (None, 0))
        changed = batch.crops.numpy() != faces[batch.rows.numpy()].crops()
        assert changed[:, 85:95, 50:62].any((1, 2, 3)).tolist() == batch.masked.tolist()
        assert not changed[:, :40].any()
        assert not black.crops[black.masked, 85:95, 50:62].any()
        assert batch.crops.equal(Batches(faces, Recipe())[step].crops)


def test_training_covers_faces_as_the_default_method_does(faces, x):
    expected = augment.to_input(torch.from_numpy(np.stack([covered(crop) for crop in faces.crops()])))
    torch.testing.assert_close(augment.cover(x), expected, rtol=0, atol=0.02)


def test_a_photo_in_a_real_mask_is_taught_its_persons_bare_face(exported, faces):
    worn = FaceSet(
        faces.file, faces.rows[:4], np.array([0, 0, 1, 2]), faces.landmarks[:4], np.arange(4) % 3 == 0
    )
    whole = teacher_targets(Network(exported[1]), worn, False, lambda *_: None).whole
    assert_close(whole[0], whole[1])
    assert whole[3].norm() == pytest.approx(1)  # this person has no bare photo
    batch = Batches(worn, Recipe(masked_share=0))[0]
    assert batch.masked.tolist() == worn.worn[batch.rows].tolist()
    assert np.array_equal(batch.crops, worn[batch.rows.numpy()].crops())
