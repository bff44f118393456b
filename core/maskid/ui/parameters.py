"""Widgets for the parameters of matching, shared by Settings, Review and Evaluation."""

from dataclasses import replace

import streamlit as st

from maskid.matching.methods import DISTANCES, Voting


def rate_slider(now: float) -> float:
    rates = sorted({0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, now})
    return st.select_slider(
        "False-alarm rate",
        rates,
        now,
        format_func=lambda rate: f"{rate * 100:g}%",
        help="The share of strangers who may be given a name. Lower is safer, but names fewer people.",
    )


def voting_inputs(now: Voting) -> Voting:
    """Raises `InputError`, once every input is drawn, if the values do not go together."""
    with st.container(horizontal=True):
        return replace(
            now,
            k=st.number_input("K, nearest photos", 1, 100, now.k),
            distance=st.selectbox(
                "Distance", DISTANCES, list(DISTANCES).index(now.distance), DISTANCES.__getitem__
            ),
            da=st.number_input("Da, accept up to", 0.0, 2.0, float(now.da), 0.05),
            dn=st.number_input("Dn, unknown above", 0.0, 2.0, float(now.dn), 0.05),
            rounds=st.number_input("T, rounds", 1, 10_000, now.rounds),
            points=st.number_input("P, LBP points", 4, 32, now.points),
            radius=st.number_input("R, LBP radius", 1.0, 8.0, float(now.radius), 1.0),
        )
