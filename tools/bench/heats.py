"""Lets entrants take turns at one excerpt, and has the judge price what they found."""

from collections.abc import Iterable
from itertools import pairwise

from entrants import Entrant
from judge import Pair, Tally, Verdict
from programs import Mvfield, Turn, best
from workbench import BLOCK, BenchError, Excerpt, Workbench


class Heats:
    """A peer that can't be installed, or that fails, moves to `skipped`. Our own failure raises."""

    def __init__(self, bench: Workbench, entrants: Iterable[Entrant]) -> None:
        self.entrants = list(entrants)
        self.programs = {entrant.program: entrant.program(bench) for entrant in self.entrants}
        self.versions: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        for program in self.programs.values():
            try:
                self.versions[program.name] = program.set_up()
            except BenchError as error:
                self.skip(program.name, str(error))

    def skip(self, name: str, reason: str) -> None:
        if name == Mvfield.name:
            raise BenchError(reason)
        self.skipped[name] = reason
        self.entrants = [entrant for entrant in self.entrants if entrant.program.name != name]

    def take_turns(self, excerpt: Excerpt, rounds: int) -> dict[str, Turn]:
        """Each entrant's best. They alternate because a machine's speed drifts."""
        turns: dict[str, list[Turn]] = {entrant.key: [] for entrant in self.entrants}
        for number in range(rounds):
            for entrant in self.entrants:
                program = self.programs[entrant.program]
                if number >= program.turns or program.name in self.skipped:
                    continue
                try:
                    turns[entrant.key].append(program.turn(excerpt, entrant.settings))
                except BenchError as error:
                    self.skip(program.name, f"failed on {excerpt.name}: {error}")
        return {entrant.key: best(turns[entrant.key]) for entrant in self.entrants}

    def run(self, excerpt: Excerpt, rounds: int = 3) -> dict[str, Verdict]:
        turns = self.take_turns(excerpt, rounds)
        scores = {}
        for key, tally in price(excerpt, turns).items():
            if tally.wrong:
                raise BenchError(f"{key} gave {tally.wrong} wrong distortions on {excerpt.name}")
            scores[key] = {"pairs_per_second": tally.pairs / turns[key].seconds, **tally.verdict()}
        return scores


def price(excerpt: Excerpt, turns: dict[str, Turn]) -> dict[str, Tally]:
    """Goes pair by pair, so that each reference is interpolated once for all entrants."""
    tallies = {key: Tally() for key in turns}
    for n, (reference, frame) in enumerate(pairwise(excerpt.frames)):
        pair = Pair(frame, reference, 8, (BLOCK, BLOCK))
        for key, turn in turns.items():
            claimed = None if turn.distortions is None else turn.distortions[n]
            tallies[key].add(pair, turn.fields[n], claimed)
    return tallies
