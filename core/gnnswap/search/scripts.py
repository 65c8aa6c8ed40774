"""Tuning a script. Every candidate trains in full, and the best one's folder becomes the result."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnswap.errors import GnnswapError, HopelessScript
from gnnswap.execute.engine import Engine, Outcome
from gnnswap.kinds.script.kind import NOT_RUN, ScriptRun
from gnnswap.kinds.script.scoring import scored
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.tuning import shown
from gnnswap.results.record import LOG, Measured, Record, make_record, write_record
from gnnswap.results.store import Store
from gnnswap.search.rounds import Arm, arms_of, outcome, ranked, see_log

Planned = tuple[RunSpec, Sequence[RunSpec]]
"""A tuned run, and a run for each of its candidates."""
_WORLD = ("inputs", "found", "variables")


def run_searches(
    engine: Engine, planned: Sequence[Planned], store: Store, force: bool = False
) -> list[Record]:
    """The record of each tuned run, in the same order.

    The first search goes alone. Each candidate's data is then prepared only once, and a command that cannot
    work is not repeated for every layer and seed.
    """
    store.create()
    searches = {spec.key: (spec, candidates) for spec, candidates in planned}
    stored = {key: record for key, (spec, _) in searches.items() if (record := _stored(spec, store))}
    records = {} if force else dict(stored)
    for record in records.values():
        engine.say(f"{record}: {'already done' if record.ok else f'FAILED. {record.error}'}")
    left = [search for key, search in searches.items() if key not in records]
    keep = {key for key, record in stored.items() if record.ok}
    first = _search(engine, left[:1], store, force, keep)
    if first and isinstance(first[0].error, HopelessScript) and not any(r.ok for r in records.values()):
        rest = [Outcome(spec, make_record(spec, NOT_RUN)) for spec, _ in left[1:]]
        for each in rest:
            engine.say(f"{each.spec}: {NOT_RUN}")
    else:
        rest = _search(engine, left[1:], store, force, keep)
    records |= {each.spec.key: each.record for each in (*first, *rest)}
    return [records[spec.key] for spec, _ in planned]


class _ScriptArm(Arm):
    @property
    def standing(self) -> tuple[bool, int, float, int]:
        """The direction is the user's. A tie goes to the earlier candidate."""
        score, higher = self.candidate.score, (self.tuning.reading or "").startswith("max")
        return score is None, 0, (-1 if higher else 1) * (score or 0.0), self.index


def _stored(spec: RunSpec, store: Store) -> Record | None:
    """`--accept-crash` can give a score to a candidate that had none, so the choice is made again."""
    assert spec.script
    record = ScriptRun().stored(spec, store)
    lost = record and record.tuning and any(each.error for each in record.tuning.candidates)
    return None if lost and spec.script.accept_crash else record


def _search(
    engine: Engine, searches: Sequence[Planned], store: Store, force: bool, keep: set[str]
) -> list[Outcome]:
    """Each search is concluded as its last candidate ends. A failure replaces none of the runs in `keep`."""
    owners = {candidate.key: search for search in searches for candidate in search[1]}
    distinct = {candidate.key: candidate for _, candidates in searches for candidate in candidates}
    engine.submit(list(distinct.values()), store.trials(), force)
    records: dict[str, Record] = {}
    outcomes = []
    for ended in engine.outcomes():
        records[ended.spec.key] = ended.record
        spec, candidates = owners[ended.spec.key]
        if all(candidate.key in records for candidate in candidates):
            tried = [(candidate, records[candidate.key]) for candidate in candidates]
            try:
                outcomes.append(_conclude(spec, tried, store, spec.key in keep))
            except OSError as error:
                outcomes.append(Outcome(spec, make_record(spec, f"The result cannot be stored: {error}")))
            engine.say(f"{spec}: {_verdict(outcomes[-1].record)}")
    return outcomes


def _conclude(spec: RunSpec, tried: Sequence[tuple[RunSpec, Record]], store: Store, keep: bool) -> Outcome:
    """A search that fails is stored too, so that the report counts the seed as lost."""
    problem: GnnswapError | None
    with store.lock(spec), store.draft(spec) as draft:
        try:
            record, problem = _best(spec, tried, store.trials(), draft)
        except GnnswapError as error:
            record, problem = make_record(spec, str(error)), error
            (draft / LOG).write_text(f"{error}\n", "utf-8", "backslashreplace")
        if keep and not record.ok:
            return Outcome(spec, record, error=problem)
        write_record(record, draft)
        return Outcome(spec, replace(record, path=store.publish(spec, draft)), error=problem)


def _best(
    spec: RunSpec, tried: Sequence[tuple[RunSpec, Record]], trials: Store, draft: Path
) -> tuple[Record, GnnswapError | None]:
    """Copies the best candidate into `draft`. Only then is a score read that is not the validation score."""
    assert spec.script and spec.tuning
    for candidate, record in tried:
        if not record.training:  # the script had no say in how it ended
            raise GnnswapError(
                f"Nothing was chosen, as a candidate could not be run: {candidate}. {record.error}"
                f"{see_log(record)}\nRepeat the command. The other candidates are kept."
            )
    arms = [_scored_arm(arm, record) for arm, (_, record) in zip(arms_of(spec), tried, strict=True)]
    best = ranked(arms)[0]
    if best.candidate.score is None:
        raise _no_score(spec, tried)
    world = _joined_world([record for _, record in tried])
    candidate, record = tried[best.index]
    with trials.lock(candidate):
        shutil.copytree(trials.path(candidate), draft, symlinks=True, dirs_exist_ok=True)
    measured = Measured(
        validation_metrics=record.metrics,
        swap=record.swap,
        cost=record.cost,
        training=record.training | world,
        departures=record.departures,
    )
    return scored(make_record(replace(spec, tuning=outcome(arms, best)), measured, draft), draft, spec.script)


def _scored_arm(arm: Arm, record: Record) -> Arm:
    candidate = replace(
        arm.candidate, score=record.metrics.get(arm.tuning.metric), round=1, error=record.error
    )
    return _ScriptArm(arm.spec, arm.index, candidate, seconds=record.cost.train_seconds or 0)


def _no_score(spec: RunSpec, tried: Sequence[tuple[RunSpec, Record]]) -> GnnswapError:
    def hopeless(candidate: RunSpec, record: Record) -> bool:
        assert candidate.script
        return bool(
            record.path and isinstance(scored(record, record.path, candidate.script)[1], HopelessScript)
        )

    assert spec.tuning
    error = HopelessScript if all(hopeless(*pair) for pair in tried) else GnnswapError
    first, values = tried[0][1], shown(spec.tuning.candidates[0].values)
    return error(f"No candidate has a {spec.tuning.metric}. With {values}: {first.error}{see_log(first)}")


def _joined_world(records: Sequence[Record]) -> dict[str, Any]:
    """The choice depends on all that any candidate saw, so a change to any of that outdates it."""
    world: dict[str, dict[str, Any]] = {topic: {} for topic in _WORLD}
    for record in records:
        for topic, seen in world.items():
            for name, state in record.training[topic].items():
                if seen.setdefault(name, state) != state:
                    raise GnnswapError(f"{name} changed while the candidates ran. Repeat the command.")
    return world


def _verdict(record: Record) -> str:
    if not (record.ok and record.tuning and record.tuning.chosen):
        return f"FAILED. {record.error}"
    failed = sum(each.score is None for each in record.tuning.candidates)
    return f"chose {shown(record.tuning.chosen)}" + (
        f". {failed} of {record.tuning.count} failed" * bool(failed)
    )
