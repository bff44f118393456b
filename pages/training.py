"""A trained pack's curves, and how it compares with its teacher."""

import streamlit as st

from maskid.training.record import read_record
from maskid.ui import shell, training
from maskid.ui.widgets import errors_shown

visit = shell.enter("training")

with errors_shown():
    folder = training.choose_pack(visit)
    record = folder and read_record(folder)
    if folder and record:
        training.summary(visit, folder, record)
        curves, comparison = st.tabs(
            ["Curves", "Compare with the teacher"], key="training tab", on_change="rerun"
        )
        with curves:
            training.curves(record)
        with comparison:
            training.comparison(visit, folder, record)
    else:
        training.how_to_train(visit, folder)
