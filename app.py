"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st

from maskid.errors import missing_library
from maskid.heap import share_one_heap

share_one_heap()
try:
    from maskid.ui import shell
except ImportError as error:
    st.error(missing_library(error))
else:
    shell.run()
