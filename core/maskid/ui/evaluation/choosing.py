"""Choosing a dataset, and seeing what was understood of it."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from maskid.errors import MaskidError
from maskid.evaluation.audit import Audit, audit
from maskid.evaluation.dataset import Dataset, read_dataset
from maskid.evaluation.lfw import download_lfw
from maskid.evaluation.records import Source
from maskid.evaluation.runs import Runs
from maskid.ui.shell import Visit
from maskid.ui.widgets import errors_shown, number_of, plain, progress_bar

_ZIP, _FOLDER, _SERVER, _LFW = "Upload a zip", "Upload a folder", "Folder on the server", "Download LFW"
_CHOSEN, _FRESH = "evaluation dataset", "evaluation uploader"
_LAYOUTS = """
| Layout | Example |
|---|---|
| A folder for each person | `Ada/1.jpg`, `Ada/2.jpg`, `Grace/1.jpg` |
| Your own split | `gallery/Ada/…`, `probe/Ada/…`, and if you like `unknown/…` and `distractors/…` |
| Pairs, as LFW and MFR2 have | person folders, and `pairs.txt` |
| A table | photos, and a CSV file with the columns `path`, `person`, and perhaps `mask` and `split` |

Masks are read from MFR2's label file or from `nomask` in file names; otherwise they are detected.
"""


@dataclass(frozen=True)
class Chosen:
    title: str
    dataset: Dataset
    audit: Audit


def chosen_dataset(visit: Visit, runs: Runs) -> Chosen | None:
    """The dataset that this visitor has chosen, described; until then, the ways to choose one."""
    chosen: Chosen | None = st.session_state.get(_CHOSEN)
    if chosen and Path(chosen.dataset.source.folder).is_dir():
        _describe(chosen, runs)
        return chosen
    with errors_shown():
        _offer(visit, runs)
    with st.expander("How to lay out a dataset", expanded=True):
        st.markdown(_LAYOUTS)
    return None


def _offer(visit: Visit, runs: Runs) -> None:
    ways = [_ZIP, _FOLDER, *[_SERVER] * visit.is_admin, _LFW]
    way, key = st.radio("Dataset", ways, horizontal=True), f"dataset {st.session_state.get(_FRESH, 0)}"
    if way == _ZIP:
        if archive := st.file_uploader("A zip of up to 2 GB", "zip", key=f"{key} zip"):
            with st.spinner("Unpacking"):
                folder = runs.uploads.add_zip(archive)
            choose(runs, archive.name, Source(str(folder)))
    elif way == _FOLDER:
        files = st.file_uploader(
            "The dataset's folder", accept_multiple_files="directory", key=f"{key} folder"
        )
        if files and st.button(f"Read these {number_of(len(files), 'file')}", type="primary"):
            for file in files:
                file.seek(0)
            folder = runs.uploads.add_files((file.name, file) for file in files)
            choose(runs, files[0].name.partition("/")[0], Source(str(folder)))
    elif way == _SERVER:
        with st.form("server folder", border=False):
            paths = [st.text_input("Folder")]
            with st.expander("Files that lie elsewhere"):
                paths += [
                    st.text_input(name) for name in ("Pairs file", "Labels file", "Folder of distractors")
                ]
            if st.form_submit_button("Read this folder", type="primary") and paths[0].strip(' "'):
                source = Source.of(*(path.strip(' "') for path in paths))
                choose(runs, Path(source.folder).name, source)
    else:
        st.caption("Labeled Faces in the Wild, by Huang, Ramesh, Berg and Learned-Miller: about 200 MB.")
        if st.button("Download", type="primary", icon=":material/download:"):
            with progress_bar() as progress:
                folder = download_lfw(runs.uploads, progress)
            choose(runs, "LFW", Source(str(folder)))


def choose(runs: Runs, title: str, source: Source) -> None:
    """Read a dataset, make it the chosen one, and redraw. An upload that cannot be used is deleted."""
    try:
        with progress_bar() as progress:
            dataset = read_dataset(source, progress)
            st.session_state[_CHOSEN] = Chosen(title, dataset, audit(dataset, progress=progress))
    except MaskidError:
        runs.discard(source.folder)
        raise
    st.session_state[_FRESH] = st.session_state.get(_FRESH, 0) + 1
    st.rerun()


def _describe(chosen: Chosen, runs: Runs) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(chosen.title), anchor=False)
        if st.button("Choose another dataset", icon=":material/swap_horiz:"):
            del st.session_state[_CHOSEN]
            runs.discard(chosen.dataset.source.folder)
            st.rerun()
    with st.container(horizontal=True):
        for name, count in chosen.audit.counts.items():
            st.metric(name.capitalize(), f"{count:,}", width=145)
    read = f"Read {plain(', '.join(chosen.dataset.tables))}. " if chosen.dataset.tables else ""
    unlabelled = sum(not sample.mask for sample in chosen.dataset.samples)
    st.caption(read + f"Masks will be detected on {number_of(unlabelled, 'photo')}." * bool(unlabelled))
    for note in chosen.dataset.notes:
        st.warning(plain(note), icon=":material/warning:")
    for flaw in chosen.audit.flaws:
        with st.expander(f"{flaw.title}: {len(flaw.cases):,}", icon=":material/warning:"):
            cases = [case.encode(errors="replace").decode() for case in flaw.cases]
            st.dataframe({"Which": cases}, hide_index=True)
    if not chosen.audit.flaws:
        st.success("Every photo opens, and none is repeated.", icon=":material/check:")
