"""Doing runs, each of which may first tune its recipe. Their searches share the engine's workers."""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace

from gnnswap.errors import GnnswapError
from gnnswap.execute.engine import Engine, Outcome
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.tuning import Tuning, shown
from gnnswap.results.record import Record, make_record
from gnnswap.results.store import Store
from gnnswap.search.rounds import Finished, Round, Trials, arms_of, outcome, play, ranked, with_scores

_KEPT = 3
"""One in this many candidates goes on to the next round."""


def run_specs(engine: Engine, specs: Sequence[RunSpec], store: Store, force: bool = False) -> list[Outcome]:
    """As `engine.run`, but a tuned run that is not stored yet has its search first."""
    distinct = list({spec.key: spec for spec in specs}.values())
    searches = _Searches(engine, store, force)
    engine.announce(distinct)
    for spec in distinct:
        if spec.tuning and spec.tuning.method == "tune" and (force or not store.finished(spec)):
            searches.advance(_Search(spec, tune(spec)), None)
        else:
            engine.submit([spec], store, force)
    for ended in engine.outcomes():
        searches.receive(ended)
    return [searches.outcomes[spec.key] for spec in specs]


def rounds(candidates: int) -> list[Round]:
    """Eight candidates take at most 2.9 times the epochs of one run, on three quarters of its graphs."""
    if candidates <= _KEPT:
        return [Round(1 / 3, 2)] if candidates > 1 else []
    second = math.ceil(candidates / _KEPT)
    last = [Round(1, 3, math.ceil(second / _KEPT))] if second > _KEPT else []
    return [Round(1 / 9, 1), Round(1 / 3, 2, second), *last]


def tune(spec: RunSpec) -> Generator[Trials, Finished, Tuning]:
    arms = arms_of(spec)
    for round in rounds(len(arms)):
        playing = arms
        if round.arms:
            # Short rounds favour what learns fast, so the host's own recipe has a place in every round.
            usable = with_scores(arms) or arms
            playing = sorted(usable, key=lambda arm: arm.index != 0)[: round.arms]
        arms = yield from play(arms, playing, round)
    return outcome(arms, ranked(arms)[0])


@dataclass(eq=False)
class _Search:
    spec: RunSpec
    steps: Generator[Trials, Finished, Tuning]
    awaited: set[str] = field(default_factory=set)
    records: dict[str, Record] = field(default_factory=dict)


class _Searches:
    def __init__(self, engine: Engine, store: Store, force: bool) -> None:
        self._engine, self._store, self._force = engine, store, force
        self._waiting: dict[str, list[_Search]] = defaultdict(list)
        self.outcomes: dict[str, Outcome] = {}

    def receive(self, ended: Outcome) -> None:
        if ended.spec.kind != "trial":
            self.outcomes[ended.spec.key] = ended
        for search in self._waiting.pop(ended.spec.key, ()):
            search.records[ended.spec.key] = ended.record
            if search.awaited == search.records.keys():
                self.advance(search, search.records)

    def advance(self, search: _Search, records: Finished | None) -> None:
        """What follows a round goes to the front, so that an interrupted sweep has finished runs."""
        spec, first = search.spec, records is not None
        try:
            steps = next(search.steps) if records is None else search.steps.send(records)
        except StopIteration as end:
            self._engine.say(f"{spec}: {_choice(end.value)}")
            self._engine.submit([replace(spec, tuning=end.value)], self._store, self._force, first)
        except GnnswapError as error:
            self.outcomes[spec.key] = Outcome(spec, make_record(spec, str(error)), error=error)
            self._engine.give_up(self.outcomes[spec.key])
        else:
            trials = {trial.key: trial for trial in steps}
            new = [trial for key, trial in trials.items() if key not in self._waiting]
            search.awaited, search.records = set(trials), {}
            for key in trials:
                self._waiting[key].append(search)
            self._engine.submit(new, self._store.trials(), self._force, first)


def _choice(tuning: Tuning) -> str:
    if len(tuning.candidates) == 1:
        return "there is nothing to search, so it keeps its recipe"
    if all(candidate.score is None for candidate in tuning.candidates):
        return f"no candidate has a score, so it keeps its recipe. {tuning.candidates[0].error}"
    return f"chose {shown(tuning.chosen or {})}"
