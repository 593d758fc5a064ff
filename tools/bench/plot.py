"""Draws speed against cost as SVG, with a panel for each precision."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from xml.sax.saxutils import escape

from standings import OURS, PEER_TO_BEAT, Division, Results, Standing, divisions

PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP, GAP, BOTTOM = 400, 340, 70, 92, 76, 76
INK, FAINT, GRID = "#1f2328", "#656d76", "#e6e9ed"
COLOURS = {OURS: "#d1440c", PEER_TO_BEAT: "#0b62c4"}
FONT_SIZE, LETTER_WIDTH, RADIUS = 12, 7, 5
SPEED_TICKS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
COST_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 100, 1000)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def overlap(self, other: "Box") -> float:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom)).area


FRAME = Box(0, 0, PANEL_WIDTH, PANEL_HEIGHT)


class Axes:
    """Speed runs across, logarithmically. Cost is linear, with the least at the top."""

    def __init__(self, standings: list[Standing]) -> None:
        speeds, costs = [s.speed for s in standings], [s.cost for s in standings]
        self.slowest, self.fastest = min(speeds) / 1.5, max(speeds) * 4
        margin = max(0.1 * (max(costs) - min(costs)), 0.01)
        self.least, self.most = min(costs) - margin, max(costs) + margin

    def x(self, speed: float) -> float:
        return PANEL_WIDTH * math.log(speed / self.slowest, self.fastest / self.slowest)

    def y(self, cost: float) -> float:
        return PANEL_HEIGHT * (cost - self.least) / (self.most - self.least)

    def speed_ticks(self) -> list[float]:
        return [tick for tick in SPEED_TICKS if self.slowest <= tick <= self.fastest]

    def cost_ticks(self) -> list[float]:
        step = next((s for s in COST_STEPS if self.most - self.least < 8 * s), self.most)
        first, last = math.ceil(max(self.least, 0) / step), math.floor(self.most / step)
        return [n * step for n in range(first, last + 1)]


def text(x: float, y: float, words: str, colour: str = FAINT, **style: object) -> str:
    attributes = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in style.items())
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}"{attributes}>{escape(words)}</text>'


def grid(axes: Axes) -> Iterator[str]:
    x, y = axes.x(1), axes.y(1)
    yield f'<path d="M{x:.1f} 0H{PANEL_WIDTH}V{y:.1f}H{x:.1f}z" fill="#eef8f0"/>'
    for speed in axes.speed_ticks():
        yield f'<path d="M{axes.x(speed):.1f} 0v{PANEL_HEIGHT}" stroke="{GRID}"/>'
        yield text(axes.x(speed), PANEL_HEIGHT + 18, f"{speed:g}x", text_anchor="middle")
    for cost in axes.cost_ticks():
        yield f'<path d="M0 {axes.y(cost):.1f}h{PANEL_WIDTH}" stroke="{GRID}"/>'
        yield text(-8, axes.y(cost) + 4, f"{cost:.2f}x", text_anchor="end")
    yield f'<path d="M0 0V{PANEL_HEIGHT}H{PANEL_WIDTH}" fill="none" stroke="#afb8c1"/>'


def place_label(x: float, y: float, words: str, taken: list[Box]) -> Box:
    """The first place round the point that is free, or else the least crowded."""
    width, gap = LETTER_WIDTH * len(words), RADIUS + 4
    right, left, centred = x + gap, x - gap - width, x - width / 2
    level, above, below = y - FONT_SIZE / 2, y - gap - FONT_SIZE, y + gap
    corners = [(right, level), (left, level), (centred, above), (centred, below)]
    corners += [(side, row) for row in (above + 3, below - 3) for side in (right - 4, left + 4)]
    boxes = (Box(u, v, u + width, v + FONT_SIZE) for u, v in corners)
    return min(boxes, key=lambda b: round(b.area - b.overlap(FRAME) + sum(map(b.overlap, taken))))


def points(axes: Axes, standings: list[Standing]) -> Iterator[str]:
    places = [(axes.x(standing.speed), axes.y(standing.cost)) for standing in standings]
    taken = [Box(x - RADIUS - 3, y - RADIUS - 1, x + RADIUS + 3, y + RADIUS + 1) for x, y in places]
    for standing, (x, y) in zip(standings, places, strict=True):
        colour = COLOURS.get(standing.program, FAINT)
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{RADIUS}" fill="{colour}" stroke="#fff"/>'
        label = place_label(x, y, standing.name, taken)
        taken.append(label)
        # The width is a guess, so the text is anchored at the end nearest its point.
        anchors = {
            "start": label.left,
            "end": label.right,
            "middle": (label.left + label.right) / 2,
        }
        anchor = min(anchors, key=lambda name: abs(anchors[name] - x))
        style = {"text_anchor": anchor, "font_weight": 600 if standing.program == OURS else 400}
        yield text(anchors[anchor], label.bottom - 2, standing.name, colour, **style)


def panel(division: Division) -> Iterator[str]:
    axes, against = Axes(division.standings), f"against {division.baseline.name}"
    yield text(0, -14, division.title, INK, font_size=14, font_weight=600)
    yield from grid(axes)
    yield from points(axes, division.standings)
    yield text(PANEL_WIDTH / 2, PANEL_HEIGHT + 40, f"speed {against}", text_anchor="middle")
    upright = {"text_anchor": "middle", "transform": "rotate(-90)"}
    yield text(-PANEL_HEIGHT / 2, -52, f"cost {against}", FAINT, **upright)


def svg(results: Results) -> str:
    panels = divisions(results)
    width, height = LEFT + len(panels) * (PANEL_WIDTH + GAP) - 50, TOP + PANEL_HEIGHT + BOTTOM
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif"'
        f' font-size="{FONT_SIZE}">',
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        text(LEFT, 30, "Speed against cost, on one core", INK, font_size=18, font_weight=600),
        text(LEFT, 49, "Up and to the right is better. The shaded corner wins on both."),
        text(LEFT, height - 12, results["machine"], font_size=11),
    ]
    for n, division in enumerate(panels):
        left = LEFT + n * (PANEL_WIDTH + GAP)
        lines += [f'<g transform="translate({left} {TOP})">', *panel(division), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
