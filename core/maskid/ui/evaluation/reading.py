"""The results of a finished run."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from maskid.evaluation import export, plots, wording
from maskid.evaluation.mistakes import confusion, worst_errors
from maskid.evaluation.records import Trial
from maskid.evaluation.report import html_report
from maskid.evaluation.runs import Findings, Run, Runs
from maskid.matching.methods import METHODS
from maskid.ui.evaluation.pieces import show_plot, show_plots, show_table, show_trial
from maskid.ui.shell import Visit
from maskid.ui.widgets import done, number_of, pager, progress_bar, remembered

_SLOTS = ("evaluation findings", "evaluation other findings")
PAGE = 4


def findings_of(visit: Visit, runs: Runs, run: Run, slot: int = 0) -> Findings:
    """Kept for the session, until the gallery changes: someone may have been forgotten."""
    return remembered(_SLOTS[slot], (run.row, visit.gallery.db.stamp()), lambda: runs.findings(run.id))


def drop_findings() -> None:
    for slot in _SLOTS:
        st.session_state.pop(slot, None)


def show_findings(visit: Visit, runs: Runs, run: Run) -> None:
    found, methods = findings_of(visit, runs, run), run.settings.methods
    method = st.radio("Method", methods, horizontal=True) if methods[1:] else methods[0]
    result = found.results[method]
    with st.container(horizontal=True):
        for metric in wording.headlines(result, found.pairs):
            value, _, interval = wording.with_interval(result.figures[metric]).partition(" ")
            title = wording.title_of(metric, found.pairs)
            st.metric(title, value, interval, delta_color="off", delta_arrow="off", border=True)
    if found.failures:
        title = f"{number_of(len(found.failures), 'photo')} could not be used; their trials count as failures"
        with st.expander(title, icon=":material/warning:"):
            show_table(wording.failures_table(found))
    sections = {
        "Figures": lambda: _figures(found, method),
        "Curves": lambda: _curves(runs, found, method),
        "Confusion": lambda: _confusion(runs, found, method),
        "Worst errors": lambda: _trials(runs, found, worst_errors(found.trials[method]), f"worst {method}"),
        "Export": lambda: _export(runs, found),
        "Details": lambda: _details(visit, runs, found, method),
    }
    tabs = st.tabs(list(sections), key="evaluation tab", on_change="rerun")
    for tab, draw in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def _figures(found: Findings, method: str) -> None:
    show_table(wording.metrics_table(found.results, found.pairs))
    st.caption(wording.FOOTNOTE)
    st.markdown(f"**By mask: {method}**")
    show_table(wording.slices_table(found.results[method], found.pairs))


def _curves(runs: Runs, found: Findings, method: str) -> None:
    drawn = [
        *plots.error_curves(found.trials, found.pairs),
        plots.histograms(method, found.trials[method], found.pairs),
    ]
    show_plots(drawn if found.pairs else [*drawn, plots.cmc(found.trials)])
    voters = [name for name in found.results if METHODS[name].texture]
    if found.pairs:
        return
    if not voters:
        st.caption("For the K sweep, run again with a method that votes among K photos, such as cnn-lbp.")
    elif not all(found.results[name].sweep for name in voters):
        with progress_bar() as progress:
            found.results.update(runs.with_sweeps(found.run.id, progress).results)
    show_plots([plots.k_sweep(name, found.results[name]) for name in voters])


def _confusion(runs: Runs, found: Findings, method: str) -> None:
    closed, size = False, 5 if "Mobi" in st.context.headers.get("User-Agent", "") else 20
    if not found.pairs:
        with st.container(horizontal=True, vertical_alignment="center", gap="large"):
            size = st.slider("People shown", 5, 40, size, 5, width=240)
            closed = st.toggle("Give every enrolled person's probe its best name")
    table = confusion(found.samples, found.trials[method], closed, size)
    key = f"cells {found.run.id} {method} {closed} {size}"
    event = show_plot(
        plots.confusion_matrix(method, table), key=key, on_select="rerun", selection_mode="points"
    )
    if not event.selection.points:
        st.info("Click a cell to see its photos.", icon=":material/touch_app:")
    for point in event.selection.points[:1]:
        cell = table.rows[point["y"]], table.columns[point["x"]]
        _trials(runs, found, table.cells.get(cell, []), f"{key} {point['x']} {point['y']}")


def _trials(runs: Runs, found: Findings, trials: Sequence[Trial], key: str) -> None:
    if not trials:
        st.success("There are no errors.", icon=":material/check:")
        return
    st.caption(number_of(len(trials), "trial"))
    start = pager(len(trials), PAGE, f"{key} page {found.run.id}")
    for trial in trials[start : start + PAGE]:
        show_trial(runs, found, trial)


def _export(runs: Runs, found: Findings) -> None:
    run = found.run.id
    st.download_button(
        "Report (HTML)",
        lambda: html_report(runs.with_sweeps(run)),
        f"run-{run}-report.html",
        "text/html",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
    )
    st.caption("One file with every table and plot, which needs no network. It holds names, but no photos.")

    def table(name: str, suffix: str) -> bytes:
        return export.FORMATS[suffix](export.TABLES[name](found))

    for name in export.TABLES:
        with st.container(horizontal=True):
            for suffix in export.FORMATS:
                label, file = f"{name.capitalize()} ({suffix.upper()})", f"run-{run}-{name}.{suffix}"
                st.download_button(label, partial(table, name, suffix), file, on_click="ignore", width=150)


def _details(visit: Visit, runs: Runs, found: Findings, method: str) -> None:
    show_table([{"Setting": name, "Value": value} for name, value in wording.facts(found).items()])
    st.markdown("**Time for each photo or trial**")
    show_table(wording.times_table(found.results))
    st.caption("On one core. A cached photo keeps the times of when it was computed.")
    if not visit.is_admin:
        return
    st.markdown("**Calibration**")
    st.caption(
        f"Live identification with this network and {method} can take its thresholds from how alike this "
        "dataset's people are. Do so only if they resemble the people whom your camera sees."
    )
    with st.container(horizontal=True):
        if st.button("Apply to live identification"):
            runs.apply_calibration(found.run.id, method)
            done(f"Identification now uses the calibration of run {found.run.id}.")
        if st.button("Go back to the reference"):
            visit.gallery.apply_calibration(found.results[method].vector_space, None)
            done("Identification uses the reference calibration again.")
