"""The settings of a new run."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from maskid.evaluation.records import PAIR_MASKS, PROTOCOLS, RunSettings
from maskid.evaluation.runs import Runs
from maskid.matching.methods import METHODS
from maskid.models.pack import packs_on_machine
from maskid.ui.evaluation.choosing import Chosen, chosen_dataset
from maskid.ui.evaluation.following import LAST_SETTINGS, open_run
from maskid.ui.parameters import voting_inputs
from maskid.ui.shell import Visit
from maskid.ui.widgets import errors_shown, progress_bar

_TITLES = {
    "split": "Split, with synthetic masks",
    "real": "Real masks",
    "open": "Open set",
    "folders": "As given",
    "pairs": "Pairs",
}


def new_run(visit: Visit, runs: Runs) -> None:
    if chosen := chosen_dataset(visit, runs):
        with errors_shown():
            settings = _settings(visit, chosen)
            if st.button("Run", type="primary", icon=":material/play_arrow:"):
                with progress_bar() as progress:
                    run = runs.create(chosen.dataset, settings, chosen.title, progress)
                runs.start(run, chosen.dataset)
                open_run(run)


def _settings(visit: Visit, chosen: Chosen) -> RunSettings:
    """The widgets start from a run that is being repeated, if it is of this dataset."""
    folder, start = st.session_state.get(LAST_SETTINGS, ("", None))
    start = start if folder == chosen.dataset.source.folder else RunSettings(aligned=chosen.audit.aligned)
    protocols = chosen.dataset.protocols
    protocol = st.radio(
        "Protocol",
        protocols,
        protocols.index(start.protocol) if start.protocol in protocols else 0,
        _TITLES.__getitem__,
        captions=[PROTOCOLS[name] for name in protocols],
    )
    pair_masks = "neither"
    if protocol == "pairs":
        place = PAIR_MASKS.index(start.pair_masks)
        pair_masks = st.radio("Add a synthetic mask to", PAIR_MASKS, place, str.capitalize, horizontal=True)
    summaries = "\n".join(f"- **{name}**: {method.summary}" for name, method in METHODS.items())
    methods = st.multiselect("Methods", list(METHODS), start.methods, help=summaries)
    aligned = st.checkbox("The photos are aligned crops, so skip detection", start.aligned)
    settings = replace(
        start, protocol=protocol, methods=tuple(methods), pair_masks=pair_masks, aligned=aligned
    )
    with st.expander("Expert settings"):
        return _expert(visit, settings)


def _expert(visit: Visit, start: RunSettings) -> RunSettings:
    packs = list(dict.fromkeys([start.models or visit.gallery.pack.source, *packs_on_machine()]))
    models = st.selectbox(
        "Model pack", packs, format_func=lambda pack: Path(pack).name, accept_new_options=visit.is_admin
    )
    settings = replace(start, models=models, seed=st.number_input("Seed", 0, 2**32 - 1, start.seed))
    if start.protocol == "pairs":
        return settings
    with st.container(horizontal=True):
        probes = st.number_input("Probes in a split, %", 1, 99, max(1, round(100 * start.probe_share)))
        strangers = st.number_input(
            "Strangers in an open set, %", 1, 99, max(1, round(100 * start.stranger_share))
        )
        photos = st.number_input(
            "Gallery photos of each person", 1, None, start.gallery_photos, placeholder="All"
        )
        rate = st.number_input(
            "False alarms allowed, %",
            0.0001,
            20.0,
            start.false_alarm_rate and 100 * start.false_alarm_rate,
            format="%g",
            placeholder="1",
            help="Left empty, methods that vote use Da and Dn alone, as published.",
        )
    st.caption("For the methods that vote on eyebrows")
    return replace(
        settings,
        probe_share=probes / 100,
        stranger_share=strangers / 100,
        gallery_photos=photos,
        false_alarm_rate=rate and round(rate / 100, 8),
        voting=voting_inputs(start.voting),
    )
