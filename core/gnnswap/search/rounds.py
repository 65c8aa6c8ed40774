"""One round of successive halving: every arm is trained for a share of its epochs, and scored."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from gnnswap.errors import GnnswapError
from gnnswap.kinds.trial import trial_spec
from gnnswap.metric_names import METRICS
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.tuning import Candidate, Tuning
from gnnswap.results.record import LOG, Record

Trials = Sequence[RunSpec]
Finished = Mapping[str, Record]
"""Records by the key of their spec. A trial that there was no time for has none."""


@dataclass(frozen=True)
class Round:
    share: float
    """Of each candidate's epochs."""
    folds: int
    """At most."""
    arms: int = 0
    """How many go into it; 0 for all."""


@dataclass(frozen=True)
class Arm:
    """One candidate for one layer, and how it has done so far."""

    spec: RunSpec
    index: int
    candidate: Candidate
    folds: int = 0
    """How many folds are worth training. A trial finds that out."""
    seconds: float = 0.0
    """The training time of all its trials."""
    full_seconds: float = 0.0
    """What one trial would take with all the epochs, by its last round."""
    latency_ms: float | None = None

    @property
    def tuning(self) -> Tuning:
        assert self.spec.tuning
        return self.spec.tuning

    @property
    def standing(self) -> tuple[bool, int, float, int]:
        """Lower is better. A tie goes to the earlier candidate, and so to the host's own recipe."""
        score = self.candidate.score
        loss = 0.0 if score is None else -score if METRICS[self.tuning.metric] else score
        return score is None, -self.candidate.round, loss, self.index


def arms_of(spec: RunSpec) -> list[Arm]:
    assert spec.tuning
    fresh = (Candidate(values=each.values, at_edge=each.at_edge) for each in spec.tuning.candidates)
    return [Arm(spec, index, candidate) for index, candidate in enumerate(fresh)]


def ranked(arms: Sequence[Arm]) -> list[Arm]:
    return sorted(arms, key=lambda arm: arm.standing)


def with_scores(arms: Sequence[Arm]) -> list[Arm]:
    """The arms that have a score, from best to worst."""
    return [arm for arm in ranked(arms) if arm.candidate.score is not None]


def play(arms: Sequence[Arm], playing: Sequence[Arm], round: Round) -> Generator[Trials, Finished, list[Arm]]:
    """Yields the trials to run, and returns `arms` with the new scores of those `playing`."""
    number = 1 + max(arm.candidate.round for arm in arms)

    def trials(arm: Arm, folds: int) -> list[RunSpec]:
        return [
            trial_spec(arm.spec, arm.candidate.values, round.share, at)
            for at in range(min(folds, round.folds))
        ]

    folds = max(arm.folds for arm in arms)
    records = dict((yield [trial for arm in playing for trial in trials(arm, folds or 1)]))
    check(records)
    if not folds:  # the first trials have only now found out how many there are
        folds = max((each.training["folds"] for each in records.values()), default=1)
        if min(folds, round.folds) > 1:
            records |= yield [trial for arm in playing for trial in trials(arm, folds)[1:]]
            check(records)
    played = {}
    for arm in playing:
        if all(trial.key in records for trial in trials(arm, folds)):
            played[id(arm)] = _scored(
                arm, [records[trial.key] for trial in trials(arm, folds)], number, folds
            )
    return [played.get(id(arm), arm) for arm in arms]


def outcome(arms: Sequence[Arm], chosen: Arm) -> Tuning:
    """The record of a search among the `arms` of one layer."""
    return replace(
        chosen.tuning,
        candidates=tuple(arm.candidate for arm in arms),
        chosen=chosen.candidate.values,
        seconds=sum(arm.seconds for arm in arms),
    )


def check(records: Finished) -> None:
    """A candidate that diverges has a record with no score. These are faults of the machine or the data."""
    scored: dict[str, str | None] = {}
    for record in records.values():
        if not record.ok:
            raise GnnswapError(f"A candidate could not be run. {record.error}{see_log(record)}")
        if scored.setdefault(record.task_type, record.split.test_set) != record.split.test_set:
            raise GnnswapError(
                "The candidates have different splits. Do not search an option that decides them."
            )


def see_log(record: Record) -> str:
    return f" See {record.path / LOG}" if record.path else ""


def _scored(arm: Arm, records: Sequence[Record], number: int, folds: int) -> Arm:
    metric = arm.tuning.metric
    scores = [score for record in records if (score := record.metrics.get(metric)) is not None]
    score, error = None, None
    if len(scores) == len(records):
        score = fmean(scores, [record.split.test or 1 for record in records])
    else:
        error = next(
            filter(None, (each.undefined_because for each in records)), f"Its {metric} is undefined."
        )
    times = [record.cost.train_seconds or 0 for record in records]
    full_epochs = arm.spec.with_values(arm.candidate.values).recipe.get("epochs", 1)
    latencies = [each.cost.latency_ms_per_graph for each in records] + [arm.latency_ms]
    return replace(
        arm,
        candidate=replace(
            arm.candidate, score=score, round=number, epochs=records[0].recipe.get("epochs"), error=error
        ),
        folds=folds,
        full_seconds=fmean(times) * full_epochs / records[0].recipe.get("epochs", 1),
        seconds=arm.seconds + sum(times),
        latency_ms=min(filter(None, latencies), default=None),
    )
