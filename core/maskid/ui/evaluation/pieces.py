"""Tables, plots and photos of a run."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from maskid.errors import InputError
from maskid.evaluation.describing import Pipeline
from maskid.evaluation.plots import Plot
from maskid.evaluation.records import Sample, Trial
from maskid.evaluation.runs import Findings, Runs
from maskid.evaluation.wording import Table
from maskid.media.images import encode_jpeg, fit_within
from maskid.ui.widgets import errors_shown, plain

_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]]}


def show_table(rows: Table) -> None:
    st.dataframe(rows, hide_index=True, height="content" if len(rows) < 30 else "auto", placeholder="")


def show_plot(plot: Plot, key: str = "", **options: Any) -> Any:
    st.markdown(f"**{plot.title}**")
    event = st.plotly_chart(plot.figure, config=_CONFIG, key=key or plot.title, **options)
    st.caption(plot.caption)
    return event


def show_plots(plots: Sequence[Plot]) -> None:
    """Two abreast."""
    for start in range(0, len(plots), 2):
        for column, plot in zip(st.columns(2), plots[start : start + 2], strict=False):
            with column:
                show_plot(plot)


def show_trial(runs: Runs, found: Findings, trial: Trial, heading: str = "") -> None:
    """The probe beside the wrong match and the right person."""
    shown: list[tuple[str, int | None, float | None]] = [("Probe", trial.probe, None)]
    if found.pairs:
        shown = [("First", trial.probe, None), ("Second", trial.best, trial.score)]
        verdict = (
            f"{'One person' if trial.genuine else 'Two people'}, called {'one' if trial.accepted else 'two'}"
        )
    else:
        wrong = "Wrong match" if trial.outcome == "wrong person" else "Nearest other person"
        shown += [(wrong, trial.rival, trial.rival_score), ("Right person", trial.own, trial.own_score)]
        answer = found.samples[trial.best].person if trial.accepted and trial.best is not None else "Unknown"
        verdict = f"{'Enrolled' if trial.genuine else 'A stranger'}, answered {plain(answer)}"
    verdict = "No score" if trial.score is None else f"{verdict}; threshold {trial.threshold:.3f}"
    with st.container(border=True), errors_shown():
        st.markdown(f"{heading}**{trial.outcome.capitalize()}.** {verdict}.")
        pipeline = runs.pipeline(found.run)
        with st.container(horizontal=True):
            for role, number, score in shown:
                if number is not None:
                    title = f"**{role}**" + ("" if score is None else f" {score:.3f}")
                    _show_photo(pipeline, found.samples[number], title)


def _show_photo(pipeline: Pipeline, sample: Sample, title: str) -> None:
    with st.container(width=135):
        problem = sample.problem
        try:
            st.image(encode_jpeg(fit_within(pipeline.picture(sample), 300)), width=135)
        except InputError as error:
            problem = str(error)
        details = (sample.person, sample.path.rpartition("/")[2], problem)
        st.caption("  \n".join([title, *(plain(text) for text in details if text)]))
