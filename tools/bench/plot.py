"""Draws speed against cost as SVG, with a panel for each precision."""

# Matplotlib has type hints only from 3.8 on, and Debian 12 has 3.6.
# mypy: disable-error-code="import"

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.transforms import Bbox
from standings import OURS, PEER_TO_BEAT, Division, Results, Standing, divisions

FAINT, GRID, SHADE = "#656d76", "#e6e9ed", "#eef8f0"
COLOURS = {OURS: "#d1440c", PEER_TO_BEAT: "#0b62c4"}
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "text.parse_math": False,  # A dollar sign in a name is only that.
    "svg.fonttype": "none",  # Words stay text, which can be searched.
    "svg.hashsalt": OURS,  # The same results give the same bytes.
}
# Where a label may stand, best first: its offset from the point, and its alignment.
PLACES = (
    ((7, 0), "left", "center"),
    ((-7, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -7), "center", "top"),
)


def label(axes: Axes, standing: Standing, taken: list[Bbox]) -> Bbox:
    """Names a point in the least crowded place round it, and returns the space that it took."""
    labels = [
        axes.annotate(
            standing.name,
            (standing.speed, standing.cost),
            offset,
            textcoords="offset points",
            horizontalalignment=across,
            verticalalignment=upright,
            color=COLOURS.get(standing.program, FAINT),
            fontweight="bold" if standing.program == OURS else "normal",
        )
        for offset, across, upright in PLACES
    ]
    boxes = {text: text.get_window_extent() for text in labels}

    def crowding(box: Bbox) -> tuple[bool, int]:
        return box.x0 < axes.bbox.x0 or box.x1 > axes.bbox.x1, box.count_overlaps(taken)

    best = min(labels, key=lambda text: crowding(boxes[text]))
    for text in labels:
        if text is not best:
            text.remove()
    return boxes[best]


def panel(axes: Axes, division: Division) -> None:
    """Speed runs across, logarithmically. Cost is linear, with the least at the top."""
    speeds, costs = [s.speed for s in division.standings], [s.cost for s in division.standings]
    margin = max(0.1 * (max(costs) - min(costs)), 0.01)
    fastest, least = max(speeds) * 4, min(costs) - margin
    axes.set_title(division.title, loc="left", fontweight="bold")
    axes.set(xscale="log", xlim=(min(speeds) / 1.5, fastest), ylim=(max(costs) + margin, least))
    axes.set_xlabel(f"speed against {division.baseline.name}")
    axes.set_ylabel(f"cost against {division.baseline.name}")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.yaxis.set_major_formatter("{x:.3g}x")
    axes.grid(color=GRID)
    axes.fill_between([1, fastest], 1, least, color=SHADE, zorder=0)
    axes.scatter(speeds, costs, c=[COLOURS.get(s.program, FAINT) for s in division.standings])

    centres = axes.transData.transform(list(zip(speeds, costs, strict=True)))
    taken = [Bbox([centre, centre]).padded(5) for centre in centres]
    for standing in division.standings:
        taken.append(label(axes, standing, taken))


def figure(panels: list[Division], machine: str) -> Figure:
    drawn = Figure(figsize=(5.2 * len(panels), 5.4))
    FigureCanvasAgg(drawn)  # It measures the labels.
    left = 0.14 / len(panels)
    drawn.subplots_adjust(left=left, right=0.98, top=0.82, bottom=0.15)
    drawn.text(left, 0.94, "Speed against cost, on one core", size=14, weight="bold")
    hint = "Up and to the right is better. The shaded corner wins on both."
    drawn.text(left, 0.9, hint, color=FAINT)
    drawn.text(left, 0.02, machine, color=FAINT, size=8)
    for number, division in enumerate(panels, 1):
        panel(drawn.add_subplot(1, len(panels), number), division)
    return drawn


def svg(results: Results) -> str:
    text = io.StringIO()
    with matplotlib.rc_context(STYLE):
        drawn = figure(divisions(results), results["machine"])
        drawn.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
