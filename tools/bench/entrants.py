"""Who takes part, and with what settings."""

from dataclasses import dataclass

from programs import X264, Dis, Mestimate, Mvfield, MvTools, MvUtensils, Program


@dataclass(frozen=True)
class Entrant:
    program: type[Program]
    label: str
    subpel: int  # Positions in a pixel. Entrants are compared only with those of equal precision.
    settings: str

    @property
    def key(self) -> str:
        return f"{self.program.name}-{self.label}-{self.subpel}".lower()


# The plugins' defaults favour smooth fields. These settings turn that off and widen the last
# search, which lowers their cost by about a tenth and takes no longer.
MVTOOLS = "truemotion=0 lambda=100 lsad=1200 global=1 pelsearch=32 search_coarse=4"
MVUTENSILS = "mvlambda=25 pnew=0 plevel=0 pelsearch=32 searchparam=1"

# In the order of their turns, so that the closest rivals are timed one after the other.
ENTRANTS = (
    Entrant(X264, "hex", 1, "hex 32 1"),
    Entrant(Mvfield, "fast", 1, "--preset fast"),
    Entrant(X264, "umh", 1, "umh 32 1"),
    Entrant(MvTools, "hex", 1, f"pel=1 {MVTOOLS}"),
    Entrant(MvUtensils, "hex", 1, f"pel=1 {MVUTENSILS}"),
    Entrant(Mvfield, "full", 1, "--method full --range 32 --subpel 1"),
    Entrant(X264, "esa", 1, "esa 32 1"),
    Entrant(Mestimate, "epzs", 1, "method=epzs:search_param=32"),
    Entrant(X264, "hex", 4, "hex 32 4"),
    Entrant(Mvfield, "balanced", 4, "--preset balanced"),
    Entrant(X264, "umh", 4, "umh 32 4"),
    Entrant(Mvfield, "best", 4, "--preset best"),
    Entrant(MvTools, "hex", 4, f"pel=4 {MVTOOLS}"),
    Entrant(MvUtensils, "hex", 4, f"pel=4 {MVUTENSILS}"),
    Entrant(Dis, "ultrafast", 4, "PRESET_ULTRAFAST"),
    Entrant(Dis, "fast", 4, "PRESET_FAST"),
)
BY_KEY = {entrant.key: entrant for entrant in ENTRANTS}
