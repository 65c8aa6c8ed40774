"""`select` from start to end: search, confirm, keep."""

from collections.abc import Sequence
from pathlib import Path

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.summary import analyse
from gnnswap.analysis.verdicts import Verdict
from gnnswap.errors import GnnswapError, InputError
from gnnswap.execute.engine import Engine
from gnnswap.layers.info import UPSTREAM
from gnnswap.plan.request import Request
from gnnswap.plan.spec import RunSpec
from gnnswap.predicting.ensemble import BEST, check_replaceable, write_ensemble
from gnnswap.results.record import Record
from gnnswap.results.store import Store, safe_name
from gnnswap.search.answer import Selection, gain_of, repeating_command, sentences, versus
from gnnswap.search.budget import Limits
from gnnswap.search.selection import CONTROL, Found, Selector


def select_from(
    engine: Engine, request: Request, specs: Sequence[RunSpec], limits: Limits, out: Path | None
) -> Selection:
    """`specs` is the plan of `request`. `cpu_seconds` holds only the training on a cluster's workers."""
    if len({spec.layer for spec in specs}) < len(specs):
        raise InputError(
            "select works on one split of one task. Name one plugin, and one fold if it has folds."
        )
    out = out or Path("runs", f"select-{safe_name(specs[0].dataset)}")
    check_replaceable(out / BEST, specs[0])
    store = Store(out)
    store.create()
    selector = Selector(engine, specs, store, limits)
    found = selector.search()
    findings = confirm(selector, found)
    layer = found.winner.spec.layer
    members = [record for record in findings.task.layers.get(layer, ()) if record.ok]
    if not members:
        causes = (record.error for record in findings.task.layers.get(layer, ()))
        raise GnnswapError(f"{layer} won the search, but has no model. {next(causes, 'The budget ran out.')}")
    members = [record for record in members if not record.undefined_because] or members  # those not constant
    scores = write_ensemble(members, out / BEST)
    contest = versus(findings, layer, UPSTREAM)
    trained = members[0].spec.as_trained()
    remote = sum(arm.seconds for arm in found.arms) + sum(
        r.cost.train_seconds or 0 for r in findings.task.records
    )
    return Selection(
        layer=trained.layer,
        recipe=dict(trained.recipe),
        metrics=scores,
        metric=findings.metric.name,
        gain=gain_of(findings, contest),
        verdict=str(contest.verdict),
        cpu_seconds=remote if engine.on_cluster else 0.0,
        path=out / BEST,
        command=repeating_command(request, members),
        sentences=tuple(sentences(found, findings, members, scores, selector.cuts)),
    )


def confirm(selector: Selector, found: Found) -> Findings:
    """The winner and its rival. Where they do not separate, the `mlp` control too."""
    records = selector.confirm(found, found.rivals)

    def examined(records: Sequence[Record]) -> Findings:
        return analyse(records, found.winner.tuning.metric).tasks[0]

    contest = versus(examined(records), (found.challenger or found.winner).spec.layer, UPSTREAM)
    confirmed = {arm.spec.layer for arm in found.rivals}
    if (
        contest.verdict is not Verdict.BETTER
        and CONTROL not in confirmed
        and (control := found.best_of(CONTROL))
    ):
        records += selector.confirm(found, [control], needed=False)
    return examined(records)
