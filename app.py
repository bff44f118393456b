"""The dashboard's entry point: `streamlit run app.py`."""

from maskid.ui import shell

shell.run()
