"""Results as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import io
from itertools import cycle
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from specs_daemon.evaluation.plan import PROTOCOLS
from specs_daemon.evaluation.results import Condition, Results

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")  # Okabe and Ito's
MARKERS = "osD^vP"


def as_html(results: Results) -> bytes:
    plots: dict[str, dict[str, str]] = {}
    for protocol, (first, *others) in results.conditions().items():
        plots[protocol] = {}
        if more := [condition for condition in others if condition.snr_db is None]:
            places = {c: (c.takes, str(c.takes)) for c in (first, *more)}
            plots[protocol]["Error against takes"] = _plot(results, places, "Takes of each word to train on")
        if noisy := [condition for condition in others if condition.snr_db is not None]:
            places = {c: (at, f"{c.snr_db:g}" if at else "none added") for at, c in enumerate((first, *noisy))}
            plots[protocol]["Error against SNR"] = _plot(results, places, f"White noise: SNR in dB, with {first}")
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(results=results, plots=plots, titles=PROTOCOLS).encode(errors="replace")


def _plot(results: Results, places: dict[Condition, tuple[int, str]], label: str) -> str:
    """A line for each method, through each condition's place and tick, as an SVG's data address."""
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, (positions, ticks) = figure.subplots(), zip(*places.values(), strict=True)
    for method, colour, marker in zip(results.plan.methods, cycle(COLOURS), cycle(MARKERS)):
        scores = [results.scores[condition][method] for condition in places]
        axes.plot(
            positions, [score.percent for score in scores], color=colour, marker=marker, label=method, clip_on=False
        )
        lows, highs = zip(*(score.interval for score in scores), strict=True)
        axes.fill_between(positions, lows, highs, color=colour, alpha=0.08, linewidth=0)
    axes.set(xlabel=label, ylabel="Error, %", ylim=(0, None), xticks=positions, xticklabels=ticks)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "specs"}):  # or its ids are random
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
