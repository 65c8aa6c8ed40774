"""A run's metrics, read from its files by the driver. So other metrics can be chosen with no new training."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gnnswap.errors import GnnswapError, HopelessScript
from gnnswap.kinds.script.choosing import candidates, choose
from gnnswap.kinds.script.found import Score, find_scores, read_end, sources
from gnnswap.kinds.script.printed import PrintedMetric, parse_metrics
from gnnswap.plan.spec import ScriptOptions
from gnnswap.results.record import LOG, Record, parse_record

ACCEPTED = "The script failed after it had trained. Its last score was accepted."
HOPELESS = "hopeless"
"""In the `training` of a candidate that did not train: any other layer would have failed in the same way."""


def scored(record: Record, folder: Path, options: ScriptOptions) -> tuple[Record, GnnswapError | None]:
    """`record` with the metrics that `options` ask for, and the error if they cannot be read."""
    if cause := record.undefined_because:  # a candidate that did not train
        failed = parse_record(record.document | {"status": "failed", "error": cause}, folder, record.path)
        return failed, (HopelessScript if record.training.get(HOPELESS) else GnnswapError)(cause)
    metrics, values, problem = parse_metrics(options.metrics), {}, None
    scores = find_scores(folder) if not all(metric.pattern for metric in metrics) or not metrics else {}
    metrics = metrics or tuple(choose(scores))
    if record.ok and record.metrics and not metrics:
        return record, None
    try:
        values = {metric.name: _read(metric, folder, scores) for metric in metrics}
    except GnnswapError as error:
        problem = error
    departures = [text for text in record.departures if text != ACCEPTED]
    failure = str(problem) if problem else None
    if (crash := record.script.crash) and values and (options.accept_crash or ACCEPTED in record.departures):
        departures.append(ACCEPTED)
    elif crash:
        shown = ", ".join(f"{name} {value:.5g}" for name, value in values.items())
        advice = f"Before that it gave {shown}. If that is its final score, add --accept-crash.\n"
        failure, problem = crash.rstrip("\n") + "\n" + (advice if values else ""), None
    document = record.document | {
        "status": "failed" if failure else "ok",
        "error": failure,
        "metrics": {} if failure else values,
        "higher_is_better": {} if failure else {metric.name: metric.higher_is_better for metric in metrics},
        "training": record.training | {"readings": {metric.name: metric.pattern or "" for metric in metrics}},
        "departures": departures,
    }
    return replace(parse_record(document, folder), path=record.path), problem


def _read(metric: PrintedMetric, folder: Path, scores: Mapping[str, Score]) -> float:
    if metric.pattern:
        texts = (read_end(path, whole=source == "output") for source, path in sources(folder))
        value = next((value for value in map(metric.read, texts) if value is not None), None)
    else:
        value = scores[metric.name].value if metric.name in scores else None
    if value is None:
        lines = read_end(folder / LOG).strip().splitlines()[-3:]
        ending = "".join(f"  {line[:200]}\n" for line in lines)
        found = candidates(find_scores(folder).values())
        raise HopelessScript(
            f"The metric {metric.name} never appeared"
            + (f": nothing matches '{metric.pattern}'. " if metric.pattern else ". ")
            + (f"These did:\n{found}" if found else f"The output ends:\n{ending}" if ending else "")
        )
    if not math.isfinite(value):
        raise GnnswapError(f"The last {metric.name} that the script gave is {value}.")
    return value
