"""Tables for spreadsheets, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable


def to_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """A CSV file, with the byte-order mark that makes Excel read accents rightly."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    """Quote text that a spreadsheet would otherwise run as a formula."""
    if isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r")):
        return "'" + cell
    return cell
