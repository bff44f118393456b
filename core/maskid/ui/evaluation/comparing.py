"""Two runs, or two methods of one run, side by side."""

from collections.abc import Sequence

import streamlit as st

from maskid.evaluation import plots, wording
from maskid.evaluation.mistakes import compare
from maskid.evaluation.runs import Findings, Run, Runs
from maskid.ui.evaluation.following import name_of
from maskid.ui.evaluation.pieces import show_plots, show_table, show_trial
from maskid.ui.evaluation.reading import PAGE, findings_of
from maskid.ui.shell import Visit
from maskid.ui.widgets import number_of, pager


def side_by_side(visit: Visit, runs: Runs, listed: Sequence[Run]) -> None:
    finished = [run for run in listed if run.row.status == "done"]
    choices = {
        f"{name_of(run)} · {method}": (run, method)
        for run in finished
        for method in run.settings.methods[::-1]
    }
    if len(choices) < 2:
        st.info("Comparing needs two finished runs, or one with two methods.", icon=":material/compare:")
        return
    left, right = st.columns(2)
    run_a, method_a = choices[left.selectbox("A", list(choices), 1)]
    run_b, method_b = choices[right.selectbox("B", list(choices), 0)]
    a, b = findings_of(visit, runs, run_a, 0), findings_of(visit, runs, run_b, 1)
    name_a, name_b = f"A: run {run_a.id}, {method_a}", f"B: run {run_b.id}, {method_b}"
    if a.pairs != b.pairs:
        st.warning(
            "One run scores pairs and the other searches a gallery, so their figures mean different things."
        )
    elif run_a.row.fingerprint != run_b.row.fingerprint:
        st.warning("These runs are on different datasets.", icon=":material/warning:")
    results = {name_a: a.results[method_a], name_b: b.results[method_b]}
    show_table(wording.metrics_table(results, a.pairs and b.pairs))
    st.caption(wording.FOOTNOTE)
    facts_a, facts_b = wording.facts(a), wording.facts(b)
    if differing := [name for name in facts_a | facts_b if facts_a.get(name) != facts_b.get(name)]:
        show_table(
            [{"Differs": name, "A": facts_a.get(name, ""), "B": facts_b.get(name, "")} for name in differing]
        )
    if a.pairs == b.pairs:
        show_plots(plots.error_curves({name_a: a.trials[method_a], name_b: b.trials[method_b]}, a.pairs))
        _changes(runs, a, method_a, b, method_b)


def _changes(runs: Runs, a: Findings, method_a: str, b: Findings, method_b: str) -> None:
    difference = compare(a, method_a, b, method_b)
    st.subheader("Fixed and broken", anchor=False)
    lists = {
        f"B fixed {len(difference.fixed):,}": difference.fixed,
        f"B broke {len(difference.broke):,}": difference.broke,
    }
    chosen = st.radio(
        f"Of the {number_of(difference.shared, 'trial')} that both runs have", list(lists), horizontal=True
    )
    start = pager(len(lists[chosen]), PAGE, f"changes {chosen}")
    for trials in lists[chosen][start : start + PAGE]:
        for column, side, found, trial in zip(st.columns(2), "AB", (a, b), trials, strict=True):
            with column:
                show_trial(runs, found, trial, f"{side}: ")
