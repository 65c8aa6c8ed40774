"""The two steps of `select` that train: a search on validation graphs, and its confirmation."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from gnnswap.errors import GnnswapError, InputError
from gnnswap.execute.engine import Engine
from gnnswap.kinds.trial import trial_spec
from gnnswap.layers.info import UPSTREAM
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Record
from gnnswap.results.store import Store
from gnnswap.search.budget import SCORING, Effort, Limits, Pace, choose_effort, clock, recipes_in
from gnnswap.search.rounds import Arm, Finished, Round, Trials, arms_of, check, outcome, play, with_scores
from gnnswap.text import counted

CONTROL = "mlp"
_T = TypeVar("_T")
_SHORTENED = "the search was shortened"
_PILOT_EPOCHS = 2
_TYPICAL_COST = 1.6
"""A layer and recipe of the search, against the host's own."""
_OVERHEAD_SECONDS = 0.7


@dataclass(frozen=True)
class Found:
    """What the search chose. No test label has had a part in it."""

    winner: Arm
    challenger: Arm | None
    """The best arm of another layer than `upstream`. It is the winner, unless `upstream` won."""
    arms: Sequence[Arm]

    @property
    def rivals(self) -> list[Arm]:
        """The winner, and what it is confirmed against."""
        rival = self.challenger if self.winner.spec.layer == UPSTREAM else self.best_of(UPSTREAM)
        return [self.winner, rival] if rival else [self.winner]

    def best_of(self, layer: str) -> Arm | None:
        return next((arm for arm in with_scores(self.arms) if arm.spec.layer == layer), None)


class Selector:
    def __init__(self, engine: Engine, specs: Sequence[RunSpec], store: Store, limits: Limits) -> None:
        """`specs` has one tuned run for each layer, `upstream` first, all on one split."""
        self._engine, self._store, self._limits = engine, store, limits
        self._pace = self._pilot(specs)
        most = max(len(arms_of(spec)) for spec in specs)
        self._effort = choose_effort(self._pace, len(specs), most, limits.left)
        self.cuts = _cuts(self._effort, choose_effort(self._pace, len(specs), most, math.inf), self._pace)
        """What the budget left out."""
        self._specs = [_fitted(spec, self._effort) for spec in specs]

    def search(self) -> Found:
        arms = [arm for spec in self._specs for arm in arms_of(spec)]
        arms.sort(key=lambda arm: arm.index)  # if time runs out, every layer has had the same recipes
        effort, pace, rounds = self._effort, self._pace, self._effort.rounds
        confirming = effort.confirm_seconds(pace)
        self._announce(1, arms, effort.search_seconds(pace, len(self._specs)) + confirming)
        arms = self._drive(play(arms, arms, rounds[0]), confirming)
        for number, round in enumerate(rounds[1:], 2):
            playing = self._survivors(arms, round)
            confirming = self._confirm_seconds(self._found(arms).rivals)
            later = [self._round_seconds(self._survivors(arms, each), each) for each in rounds[number - 1 :]]
            if later[0] + confirming > self._limits.left:
                self.cuts.append(_SHORTENED)
                break
            self._announce(number, playing, sum(later) + confirming)
            played = self._drive(play(arms, playing, round), confirming)
            if sum(arm.candidate.round == number for arm in played) < len(playing):
                break  # a round that is cut short would favour those that went first
            arms = played
        return self._found(arms)

    def confirm(self, found: Found, layers: Sequence[Arm], needed: bool = True) -> list[Record]:
        """Train these arms at fresh seeds, and score them on the held-out graphs.

        Runs that are not `needed` start only if they are likely to end in time.
        """
        seconds = self._confirm_seconds(layers)
        if not needed and seconds > self._limits.left:
            return []
        names = " and ".join(arm.spec.layer for arm in layers)
        self._say(f"Confirming {names} at {self._effort.seeds} fresh seeds", seconds)
        tuned = [
            replace(arm.spec, tuning=outcome([a for a in found.arms if a.spec is arm.spec], arm))
            for arm in layers
        ]
        specs = [replace(spec, seed=spec.seed + 1 + at) for at in range(self._effort.seeds) for spec in tuned]
        records = self._run(specs, self._store, 0)
        return [records[spec.key] for spec in specs if spec.key in records]

    def _announce(self, number: int, playing: Sequence[Arm], seconds: float) -> None:
        layers = counted(len({arm.spec.layer for arm in playing}), "layer")
        what = f"{counted(len(playing), 'candidate')} of {layers}"
        self._say(f"Round {number} of {len(self._effort.rounds)}: {what}", seconds)

    def _say(self, text: str, seconds: float) -> None:
        self._engine.say(f"{text}. About {clock(min(seconds, max(self._limits.left, 1)))} to go.")

    def _round_seconds(self, playing: Sequence[Arm], round: Round) -> float:
        trials = [self._pace.overhead_seconds + round.share * arm.full_seconds for arm in playing]
        return self._elapsed(trials * min(round.folds, self._pace.folds))

    def _confirm_seconds(self, arms: Sequence[Arm]) -> float:
        overhead = SCORING * self._pace.overhead_seconds
        runs = [overhead + arm.full_seconds / self._pace.trained_share for arm in arms]
        return self._elapsed(runs * self._effort.seeds)

    def _elapsed(self, runs: Sequence[float]) -> float:
        return max([sum(runs) / self._pace.slots, *runs])

    def _found(self, arms: Sequence[Arm]) -> Found:
        allowed = self._allowed(arms)
        others = (arm for arm in allowed if arm.spec.layer != UPSTREAM)
        return Found(allowed[0], next(others, None), arms)

    def _pilot(self, specs: Sequence[RunSpec]) -> Pace:
        """From the first candidate that trains. One that diverges has no time to go by."""
        for arm in (arm for spec in specs for arm in arms_of(spec)):
            spec, values = arm.spec, arm.candidate.values
            epochs = spec.with_values(values).recipe.get("epochs", 1)
            trial = trial_spec(spec, values, min(1, _PILOT_EPOCHS / epochs), 0)
            check(records := self._run([trial], self._store.trials(), -math.inf))
            if (record := records[trial.key]).cost.train_seconds is not None or self._limits.left < 0:
                break
        if record.cost.train_seconds is None:
            raise GnnswapError(f"No candidate has a validation score. {record.undefined_because}")
        share = record.training["trained_share"]
        seconds = record.cost.train_seconds / min(epochs, _PILOT_EPOCHS) / share
        slots = self._engine.slots(spec)
        return Pace(
            _TYPICAL_COST * seconds,
            _OVERHEAD_SECONDS + seconds,
            epochs,
            record.training["folds"],
            share,
            slots,
        )

    def _allowed(self, arms: Sequence[Arm]) -> list[Arm]:
        """From best to worst, the arms that have a score and are fast enough."""
        if not (scored := with_scores(arms)):
            cause = next(filter(None, (arm.candidate.error for arm in arms)), "The budget ran out.")
            raise GnnswapError(f"No candidate has a validation score. {cause}")
        if not (allowed := [a for a in scored if (a.latency_ms or math.inf) <= self._limits.latency_ms]):
            fastest = min(scored, key=lambda arm: arm.latency_ms or math.inf)
            if not fastest.latency_ms:
                raise GnnswapError("--max-latency cannot be checked: another run kept using the GPU.")
            raise InputError(
                f"No candidate is within --max-latency {self._limits.latency_ms:g}. "
                f"The fastest, {fastest.spec.layer}, takes {fastest.latency_ms:.3g} ms for a graph."
            )
        return allowed

    def _survivors(self, arms: Sequence[Arm], round: Round) -> list[Arm]:
        """The leading layers and `upstream`, each with its best candidate and then the host's own recipe."""
        allowed = self._allowed(arms)
        leading = [*dict.fromkeys(arm.spec.layer for arm in allowed if arm.spec.layer != UPSTREAM)][
            : round.arms
        ]
        playing = []
        for layer in (UPSTREAM, *leading):
            own = [arm for arm in allowed if arm.spec.layer == layer]
            if not own:  # `upstream` is the reference even where it is too slow to be chosen
                own = [arm for arm in with_scores(arms) if arm.spec.layer == layer]
            playing += [*own[:1], *sorted(own[1:], key=lambda arm: arm.index != 0)][: recipes_in(round)]
        return playing

    def _drive(self, steps: Generator[Trials, Finished, _T], reserve: float) -> _T:
        try:
            trials = next(steps)
            while True:
                trials = steps.send(self._run(trials, self._store.trials(), reserve))
        except StopIteration as end:
            return end.value

    def _run(self, specs: Sequence[RunSpec], store: Store, reserve: float) -> Finished:
        """Stops starting runs when they would eat into the last `reserve` seconds."""
        distinct = list({spec.key: spec for spec in specs}.values())
        records: dict[str, Record] = {}
        self._engine.submit(distinct, store)
        longest = 0.0
        for ended in self._engine.outcomes():
            records[ended.spec.key] = ended.record
            longest = max(longest, 0 if ended.reused else ended.record.cost.train_seconds or 0)
            # The engine has just started the next run, so one that is still waiting ends after two more.
            if self._limits.left - reserve < 2 * longest:
                self._engine.withdraw()
        if len(records) < len(distinct):
            self.cuts.append("some runs were dropped")
        return records


def _fitted(spec: RunSpec, effort: Effort) -> RunSpec:
    """`spec` with the candidates and the epochs that there is time for."""
    assert spec.tuning
    candidates = spec.tuning.candidates[: effort.candidates]
    spec = replace(
        spec, tuning=replace(spec.tuning, method="select", count=effort.candidates, candidates=candidates)
    )
    if effort.epochs == 1:
        return spec
    epochs = spec.recipe["epochs"]
    recipe = {**spec.recipe, "epochs": max(1, round(epochs * effort.epochs))}
    if "epochs" in candidates[0].values:
        raise InputError("The budget is too small to search the epochs. Raise --budget.")
    return replace(spec, recipe=recipe, changed_from={"epochs": epochs, **(spec.changed_from or {})})


def _cuts(effort: Effort, whole: Effort, pace: Pace) -> list[str]:
    epochs = max(1, round(pace.epochs * effort.epochs))
    cuts = {
        _SHORTENED: (effort.candidates, effort.rounds) != (whole.candidates, whole.rounds),
        f"there are {effort.seeds} seeds, not {whole.seeds}": effort.seeds < whole.seeds,
        f"the models train for {epochs:,} epochs, not {pace.epochs:,}": effort.epochs < 1,
    }
    return [text for text, holds in cuts.items() if holds]
