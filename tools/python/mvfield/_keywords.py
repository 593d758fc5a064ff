"""The library's option tables as types, for editors and checkers. A test holds them together."""

from typing import Literal, TypedDict


class SearchOptions(TypedDict, total=False):
    """The keywords that options() describes. None leaves one at its default."""

    preset: Literal["fast", "balanced", "best", "smooth"] | None
    method: (
        Literal["hier", "full", "esa", "tss", "tdls", "ntss", "fss", "ds", "hexbs", "epzs", "umh"]
        | None
    )
    block: int | tuple[int, int] | None
    overlap: int | None
    partitions: bool | None
    subpel: Literal[1, 2, 4] | None
    range: int | None
    limit_x: float | tuple[float, float] | None
    limit_y: float | tuple[float, float] | None
    edge: Literal["extend", "constant", "inside"] | None
    edge_value: int | None
    metric: Literal["sad", "ssd", "satd"] | None
    filter: Literal["h264", "hevc", "av1", "bilinear"] | None
    lambda_: int | None
    qp: int | None
    chroma: bool | None
    top_8_bits: bool | None
    fades: bool | None
    steady_light: bool | None
    candidates: int | None
    intra: bool | None
    consistency: bool | None
    backend: Literal["auto", "reference", "cpu", "cuda", "hip"] | None
    threads: int | None
    simd: Literal["auto", "portable", "sse41", "avx2", "avx512", "neon"] | None
    device: int | None


class DrawOptions(TypedDict, total=False):
    """The keywords that draw_options() describes. None leaves one at its default."""

    draw: Literal["arrows", "flow", "cost", "blocks", "residual", "none"] | None
    scale: float | None
    min_length: float | None
    opacity: float | None
    spacing: int | None
    legend: bool | None
