"""Measure recognition on a dataset, and read and compare the results."""

import streamlit as st

from maskid.evaluation.runs import Runs
from maskid.ui import shell
from maskid.ui.evaluation import comparing, following, starting

visit = shell.enter("evaluation")
runs = Runs(visit.gallery, visit.user, own_only=not visit.is_admin)
listed = runs.all()

view = following.choose_view(listed)
if view == following.NEW:
    starting.new_run(visit, runs)
elif not listed:
    st.info("There are no runs yet. Start one under **New run**.", icon=":material/monitoring:")
elif view == following.RESULTS:
    following.show_run(visit, runs, listed)
else:
    comparing.side_by_side(visit, runs, listed)
