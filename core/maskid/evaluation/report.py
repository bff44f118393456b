"""A run as one HTML file that needs no network. It holds names, but no photos."""

from html import escape

from plotly.offline import get_plotlyjs

from maskid.evaluation import plots, wording
from maskid.evaluation.mistakes import confusion
from maskid.evaluation.records import PROTOCOLS
from maskid.evaluation.runs import Findings

_LISTED = 1000
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .9rem .25rem 0; border-bottom: 1px solid #ddd }
p { color: #555 }
"""


def _table(title: str, rows: wording.Table, caption: str = "") -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{escape(column)}</th>" for column in rows[0])
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row.values()) + "</tr>" for row in rows
    )
    return f"<h2>{escape(title)}</h2><table><tr>{head}</tr>{body}</table><p>{escape(caption)}</p>"


def _plot(plot: plots.Plot) -> str:
    figure = plot.figure.update_layout(template="plotly_white")
    drawn = figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
    return f"<h2>{escape(plot.title)}</h2>{drawn}<p>{escape(plot.caption)}</p>"


def html_report(found: Findings) -> bytes:
    run, pairs = found.run, found.pairs
    title = escape(f"Run {run.id}: {run.row.title}")
    parts = [
        f"<h1>{title}</h1><p>{escape(PROTOCOLS[str(run.settings.protocol)])}</p>",
        _table("Results", wording.metrics_table(found.results, pairs), wording.FOOTNOTE),
        *map(_plot, plots.error_curves(found.trials, pairs)),
        "" if pairs else _plot(plots.cmc(found.trials)),
    ]
    for method, result in found.results.items():
        trials = found.trials[method]
        parts += [
            _table(f"By mask: {method}", wording.slices_table(result, pairs)),
            _plot(plots.histograms(method, trials, pairs)),
            _plot(plots.confusion_matrix(method, confusion(found.samples, trials))),
            _plot(plots.k_sweep(method, result)) if result.sweep else "",
        ]
    failures = wording.failures_table(found)
    parts += [
        _table("Time for each photo or trial", wording.times_table(found.results)),
        _table("Photos that could not be used", failures[:_LISTED], f"{len(failures):,} in all."),
        _table(
            "To repeat it",
            [{"Setting": name, "Value": value} for name, value in wording.facts(found).items()],
        ),
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script></head><body>{''.join(parts)}</body></html>"
    ).encode()
