"""A run's plots. Series differ by dash and marker as well as by colour."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from maskid.evaluation.metrics import Roc
from maskid.evaluation.mistakes import Class, Confusion, is_right
from maskid.evaluation.records import Result, Trial
from maskid.evaluation.scoring import DEPTH
from maskid.evaluation.summary import FEW_ERRORS, roc_trials
from maskid.matching.methods import DISTANCES

_BLUE, _ORANGE, _GREY = "#1f8fc4", "#d55e00", "#888888"
_COLOURS = (_BLUE, _ORANGE, "#009e73", "#cc79a7", "#e69f00", "#7b68ee", _GREY, "#56b4e9")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_MARKERS = (
    "circle-open",
    "x-thin-open",
    "square-open",
    "diamond-open",
    "triangle-up-open",
    "cross-thin-open",
)
_POINTS = 300

Series = Mapping[str, Sequence[Trial]]


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: go.Figure


def _figure(x: str, y: str, height: int = 380) -> go.Figure:
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}
    layout = {"xaxis_title": x, "yaxis_title": y, "height": height, "legend": legend, "showlegend": True}
    return go.Figure(layout=layout | {"margin": {"l": 10, "r": 10, "t": 40, "b": 10}})


def _add_lines(
    figure: go.Figure, lines: Mapping[str, tuple[object, object]], mode: str, shape: str = "linear"
) -> None:
    for (name, (x, y)), colour, dash, symbol in zip(
        lines.items(), cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS), strict=False
    ):
        line, marker = {"color": colour, "dash": dash, "shape": shape}, {"symbol": symbol, "size": 9}
        figure.add_scatter(x=x, y=y, name=html.escape(name), mode=mode, line=line, marker=marker)


def error_curves(series: Series, pairs: bool) -> list[Plot]:
    """The ROC and the DET, down to one false accept."""
    rocs, dets, fewest = {}, {}, 0
    for name, trials in series.items():
        _, genuine, scores = roc_trials(trials, pairs)
        if genuine.any() and (impostors := int((~genuine).sum())):
            roc, fewest = Roc.of(genuine, scores), min(fewest or impostors, impostors)
            rates = np.unique(np.rint(np.geomspace(1, impostors, _POINTS))) / impostors
            found = np.array([roc.tar_at(rate) for rate in rates])
            rocs[name], dets[name] = (rates, found), (rates[found < 1], 1 - found[found < 1])
    x = "False accept rate" if pairs else "False-alarm rate"
    hit, miss = ("True accept rate", "False reject rate") if pairs else ("Identified", "Not identified")
    shaded = f"In the shaded part, points rest on fewer than {FEW_ERRORS} false accepts."
    plots = []
    for title, lines, y in (("ROC", rocs, hit), ("DET", dets, miss)) if rocs else ():
        figure = _figure(x, y)
        _add_lines(figure, lines, "lines", "hv")
        log = {
            "type": "log",
            "dtick": 1 if fewest >= 1000 else "D2",
            "tickformat": "~%",
            "hoverformat": ".3%",
        }
        figure.update_xaxes(log, range=[np.log10(1 / fewest) - 0.05, 0])
        figure.update_yaxes(
            log | {"dtick": None} if title == "DET" else {"tickformat": "~%", "hoverformat": ".2%"}
        )
        figure.add_vrect(1 / fewest, min(1, FEW_ERRORS / fewest), fillcolor=_GREY, opacity=0.15, line_width=0)
        empty = "" if any(len(rates) for rates, _ in lines.values()) else "There are no misses to draw. "
        plots.append(Plot(title, empty + shaded, figure))
    return plots


def cmc(series: Series) -> Plot:
    depths, lines = np.arange(1, DEPTH + 1), {}
    for name, trials in series.items():
        ranks = np.array([trial.rank or np.inf for trial in trials if trial.genuine])
        lines[name] = depths, [(ranks <= depth).mean() for depth in depths]
    figure = _figure("Rank", "Right person found")
    _add_lines(figure, lines, "lines+markers")
    figure.update_yaxes(tickformat="~%", hoverformat=".2%")
    return Plot("CMC", "How often the right person is among the first candidates.", figure)


def k_sweep(method: str, result: Result) -> Plot:
    lines = {
        title: tuple(zip(*((k, f1) for name, k, f1 in result.sweep if name == distance), strict=True))
        for distance, title in DISTANCES.items()
    }
    figure = _figure("K", "F1")
    _add_lines(figure, {title: (ks, scores) for title, (ks, scores) in lines.items()}, "lines+markers")
    figure.update_yaxes(tickformat="~%", hoverformat=".2%").update_xaxes(
        tickvals=[k for _, k, _ in result.sweep]
    )
    caption = "Each distance is run separately. On unit vectors they rank alike, so their lines coincide."
    return Plot(f"K sweep: {method}", caption, figure)


def histograms(method: str, trials: Sequence[Trial], pairs: bool) -> Plot:
    genuine, other = ("Same person", "Two people") if pairs else ("Right person", "Best wrong person")
    sides = {
        (genuine, _BLUE, ""): [one.own_score for one in trials],
        (other, _ORANGE, "/"): [one.rival_score for one in trials if pairs or one.genuine],
        ("Strangers' best", _GREY, "."): [one.rival_score for one in trials if not pairs and not one.genuine],
    }
    scores = {side: [score for score in listed if score is not None] for side, listed in sides.items()}
    edges = np.histogram_bin_edges([score for listed in scores.values() for score in listed], 50)
    figure = _figure("Score", "Trials").update_layout(barmode="overlay", bargap=0)
    for (name, colour, pattern), listed in scores.items():
        if listed:
            marker = {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}, "opacity": 0.65}
            figure.add_bar(
                x=(edges[1:] + edges[:-1]) / 2, y=np.histogram(listed, edges)[0], name=name, marker=marker
            )
    if thresholds := [one.threshold for one in trials if one.threshold is not None]:
        threshold = float(np.median(thresholds))
        figure.add_vline(
            threshold, line={"dash": "dash", "color": _GREY}, annotation_text=f"Threshold {threshold:.2f}"
        )
    varies = (
        "Each fold's comes from the other nine" if pairs else "It can differ between masked and bare faces"
    )
    return Plot(f"Scores: {method}", f"The line is the median threshold. {varies}.", figure)


def _label(one: Class, longest: int = 20) -> str:
    return html.escape(one.name if len(one.name) <= longest else one.name[: longest - 1] + "…", quote=False)


def confusion_matrix(method: str, table: Confusion) -> Plot:
    """Drawn with markers, which can be clicked: a point's x and y are its places among columns and rows."""
    size = int(np.clip(480 / max(len(table.columns), len(table.rows)), 18, 90))
    figure = _figure("Answer", "Truth", 190 + (size + 4) * len(table.rows))
    for right, name, colour, symbol in (
        (True, "Right", _BLUE, "circle"),
        (False, "Error", _ORANGE, "square"),
    ):
        cells = [
            (x, y, len(table.cells[truth, answer]), f"{_label(truth, 80)} → {_label(answer, 80)}")
            for y, truth in enumerate(table.rows)
            for x, answer in enumerate(table.columns)
            if (truth, answer) in table.cells and is_right(truth, answer) == right
        ]
        if cells:
            xs, ys, counts, hints = zip(*cells, strict=True)
            figure.add_scatter(
                x=xs,
                y=ys,
                text=[str(count) for count in counts],
                hovertext=hints,
                hoverinfo="text",
                name=name,
                mode="markers+text",
                textfont={"color": "white"},
                marker={"color": colour, "symbol": symbol, "size": size},
            )
    for update, classes, step in (
        (figure.update_xaxes, table.columns, 1),
        (figure.update_yaxes, table.rows, -1),
    ):
        ticks = {"tickvals": list(range(len(classes))), "ticktext": [_label(one) for one in classes]}
        update(
            ticks, range=[-0.6, len(classes) - 0.4][::step], showgrid=True, zeroline=False, automargin=True
        )
    figure.update_xaxes(tickangle=-60 if len(table.columns) > 4 else 0)
    caption = "The most confused come first."
    if table.rows_left_out:
        caption += (
            f" Another {table.rows_left_out:,} people, with no more wrong names than these, are not shown."
        )
    return Plot(f"Confusion matrix: {method}", caption, figure)
