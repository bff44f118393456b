"""The parts of the Training page."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import plotly.express as px
import plotly.graph_objects as go
import streamlit as st

from maskid import config
from maskid.evaluation.plots import Plot
from maskid.evaluation.records import RunSettings
from maskid.evaluation.runs import Runs
from maskid.training.record import FALSE_ACCEPTS, RECORD_FILE, Record
from maskid.ui.evaluation.choosing import chosen_dataset
from maskid.ui.evaluation.comparing import side_by_side
from maskid.ui.evaluation.pieces import show_plots, show_table
from maskid.ui.shell import Visit
from maskid.ui.widgets import done, errors_shown, plain, progress_bar

_COLOURS = ("#1f8fc4", "#d55e00")
_ACCEPTED = f"The share of same-person pairs accepted when {FALSE_ACCEPTS:.1%} of other pairs are."


def choose_pack(visit: Visit) -> Path | None:
    """The trained pack in use, or one in the models folder. An administrator may name any folder."""
    folders = [visit.gallery.pack.folder, *sorted(config.models_dir().glob("*"))]
    known = [str(folder) for folder in dict.fromkeys(folders) if folder and (folder / RECORD_FILE).is_file()]
    if not known and not visit.is_admin:
        return None
    chosen = st.selectbox(
        "Trained pack", known, accept_new_options=visit.is_admin, placeholder="Type a pack's folder"
    )
    return Path(chosen.strip(' "')).expanduser() if chosen else None


def how_to_train(visit: Visit, folder: Path | None) -> None:
    if folder:
        st.warning(f"There is no trained pack at {plain(folder)}.", icon=":material/warning:")
    st.info(
        "Training teaches the current pack to recognise masked faces, from ordinary photos with one folder "
        "for each person. It runs in a terminal on the server; its curves and scores then appear here.",
        icon=":material/model_training:",
    )
    out = (config.models_dir() if visit.is_admin else Path("data", "models")) / "my-pack"
    st.code(
        f'pip install -e ".[train]"\nmaskid train DATASET --minutes 5 --out "{out}"',
        "bash",
        wrap_lines=True,
    )


def summary(visit: Visit, folder: Path, record: Record) -> None:
    if record.better:
        st.success(record.verdict, icon=":material/check:")
    else:
        st.warning(record.verdict, icon=":material/warning:")
    st.caption(
        f"Taught by {plain(record.teacher)} on {plain(record.dataset)}: {record.samples:,} samples from "
        f"{record.photos:,} photos of {record.people:,} people, in {record.seconds / 60:.1f} minutes "
        f"({plain(record.device)})."
    )
    if folder.resolve() == visit.gallery.pack.folder:
        st.badge("In use", icon=":material/check:", color="green")
    elif visit.is_admin and st.button(
        "Use this pack", help="The gallery's photos are described again with it."
    ):
        with errors_shown(), progress_bar() as progress:
            visit.gallery.use_pack(folder, progress)
            done(f"Now using {plain(folder.name)}.")


def curves(record: Record) -> None:
    student = [point for point in record.history if point.stage == "student"]
    held_out = [
        (case, point.samples, 100 * share)
        for point in student
        if point.held_out
        for case, share in (("Both bare", point.held_out.bare), ("One masked", point.held_out.masked))
    ]
    validation, teacher = _lines(held_out, "Accepted, %", markers=True), record.teacher_scores["arcface"]
    for case, share in (("both bare", teacher.bare), ("one masked", teacher.masked)):
        validation.add_hline(
            100 * share, line={"color": "#888", "width": 1}, annotation_text=f"Teacher, {case}"
        )
    distances = [("Student", point.samples, point.teacher_loss) for point in student]
    margins = [(point.stage.capitalize(), point.samples, point.recognition_loss) for point in record.history]
    show_plots(
        [
            Plot(
                "Held-out people", f"{_ACCEPTED} One pass of each network; masks are synthetic.", validation
            ),
            Plot(
                "Teacher loss",
                "How far the student's vectors are from the teacher's.",
                _lines(distances, "Loss"),
            ),
            Plot("Recognition loss", "ArcFace's loss on the people trained on.", _lines(margins, "Loss")),
        ]
    )
    st.markdown("**Held-out scores by method**")
    show_table(
        [
            {
                "Network": side,
                "Method": method,
                "Both bare": f"{one.bare:.1%}",
                "One masked": f"{one.masked:.1%}",
            }
            for side, scores in (("Teacher", record.teacher_scores), ("Student", record.student_scores))
            for method, one in scores.items()
        ]
    )
    with st.expander("Settings and notes"):
        show_table([{"Setting": name, "Value": str(value)} for name, value in asdict(record.recipe).items()])
        for note in record.notes:
            st.caption(plain(note))


def _lines(rows: Sequence[tuple[str, int, float]], y: str, markers: bool = False) -> go.Figure:
    """Rows of (series, samples, value). Series differ by dash as well as by colour."""
    table = [dict(zip(("Series", "Samples seen", y), row, strict=True)) for row in rows]
    figure = px.line(
        table,
        "Samples seen",
        y,
        color="Series",
        line_dash="Series",
        markers=markers,
        color_discrete_sequence=_COLOURS,
    )
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "title": None}
    return figure.update_layout(height=340, legend=legend, margin={"l": 10, "r": 10, "t": 40, "b": 10})


def comparison(visit: Visit, folder: Path, record: Record) -> None:
    """Two ordinary evaluation runs on a dataset of the visitor's choice, side by side."""
    runs, slot = Runs(visit.gallery, visit.user, own_only=not visit.is_admin), f"training runs {folder}"
    pair = [run for run in runs.all() if run.id in st.session_state.get(slot, ())]
    if len(pair) == 2:
        if any(run.row.status == "running" for run in pair):
            _follow(runs, [run.id for run in pair])
            return
        if st.button("Compare again", icon=":material/replay:"):
            del st.session_state[slot]
            st.rerun()
        if stopped := [run.row for run in pair if run.row.status != "done"]:
            st.error(plain(f"{stopped[0].title}: {stopped[0].status}. {stopped[0].message}"))
        else:
            st.caption("Both runs are also on the Evaluation page.")
            side_by_side(visit, runs, pair)
        return
    st.caption("Choose a dataset of people that the pack was not trained on.")
    if chosen := chosen_dataset(visit, runs):
        method = st.radio("The student's method", ["default", "uln"], horizontal=True)
        if st.button("Compare", type="primary", icon=":material/play_arrow:"):
            sides = (("Teacher", record.teacher_pack(folder), "default"), ("Student", str(folder), method))
            with errors_shown(), progress_bar() as progress:
                st.session_state[slot] = [
                    runs.create(
                        chosen.dataset,
                        RunSettings(methods=(name,), models=models, aligned=chosen.audit.aligned),
                        f"{side} on {chosen.title}",
                        progress,
                    )
                    for side, models, name in sides
                ]
                for run in st.session_state[slot]:
                    runs.start(run, chosen.dataset)
                st.rerun()


@st.fragment(run_every=1)
def _follow(runs: Runs, ids: Sequence[int]) -> None:
    running = [run.row for run in runs.all() if run.id in ids and run.row.status == "running"]
    if not running:
        st.rerun()
    for row in running:
        st.progress(min(row.done / max(row.total, 1), 1.0), plain(f"{row.title}: {row.message}"))
