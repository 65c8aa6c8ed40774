"""A run's explanation as a folder."""

import dataclasses
import json
from functools import partial
from pathlib import Path
from typing import Any

from gnnswap.errors import InputError
from gnnswap.explaining.picture import draw_graph
from gnnswap.explaining.tables import InsightTable, tables_of
from gnnswap.insights import Insights
from gnnswap.output import to_csv_text, whole_file, write_whole
from gnnswap.plan.spec import RunSpec
from gnnswap.report.fonts import Fonts
from gnnswap.results.record import RESULT
from gnnswap.results.store import Store

_PARTS = ("hops.csv", "nodes.csv", "features.csv", "subgraphs.csv", "design.json", "graph.png", "graph.pdf")


def folder_for(spec: RunSpec, out: Path) -> Path:
    """Laid out like the results, and never among them."""
    folder = Store(out).path(spec)
    if any((place / RESULT).exists() for place in (folder, *folder.parents)):
        raise InputError(f"{out} holds the results themselves, which are kept whole. Choose another --out.")
    return folder


def summary_of(spec: RunSpec, insights: Insights) -> dict[str, Any]:
    """All but the long lists, which the CSV files hold."""
    names = ("plugin", "dataset", "train_target", "layer", "seed", "key")
    return {
        **{name: getattr(spec, name) for name in names},
        "labels": spec.data.labels,
        "hops": [dataclasses.asdict(hop) for hop in insights.hops],
        "graph": insights.graph and {"id": insights.graph.id, "measure": insights.graph.measure},
        "features": [dataclasses.asdict(feature) for feature in insights.features],
        "subgraphs": sum(len(place.scores) for place in insights.subgraphs),
        "higher_is_better": insights.higher_is_better,
        "design": insights.design
        and {"choices": dict(insights.design.choices), "predicted": insights.design.predicted},
        "refused": {refusal.part: refusal.reason for refusal in insights.refused},
        "notes": list(insights.notes),
    }


def write_explanation(spec: RunSpec, insights: Insights, folder: Path, fonts: Fonts) -> None:
    _write_json(summary_of(spec, insights), folder / "insights.json")
    for name in _PARTS:  # a part that is refused now must not linger from before
        (folder / name).unlink(missing_ok=True)
    for table in tables_of(insights):
        write_table(table, folder)
    if insights.design:
        _write_json(insights.design.export, folder / "design.json")
    if insights.graph:
        title = f"{spec}: {spec.train_target} ({spec.data.labels} labels)"
        with fonts.drawing(partial(draw_graph, insights.graph, title)) as figure:
            for name in ("graph.png", "graph.pdf"):
                with whole_file(folder / name) as draft:
                    figure.savefig(draft, dpi=150)


def write_table(table: InsightTable, folder: Path) -> Path:
    write_whole(path := folder / f"{table.name}.csv", to_csv_text([table.header, *table.rows], "\r\n"))
    return path


def _write_json(value: Any, path: Path) -> None:
    write_whole(path, json.dumps(value, indent=1, allow_nan=False) + "\n")
