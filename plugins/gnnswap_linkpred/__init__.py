"""Graph2Feat (Samy et al., 2023): link prediction by a GNN teacher, distilled into an MLP student."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gnnswap import InputError, Option, PluginInfo, Preset, Seam, Slot, TrainSize, hookimpl

if TYPE_CHECKING:
    from torch import Tensor

    from gnnswap import Dataset, Prepared, Recipe, Run, State
    from gnnswap_linkpred.models import Teacher
    from gnnswap_linkpred.task import LinkTask

_MODELS = ("", "student_", "undistilled_")
_TRAIN_SIZE = 0.1
_TYPED = Preset(recipe={"train_size": 0.7, "beta": 1.0})


def _slot(in_width: int, out_width: int, typed: bool) -> Slot:
    return Slot(in_width, out_width)


def _check(dataset: Dataset, recipe: Recipe) -> None:
    if recipe["edges"] == "both":
        raise InputError("edges=both has no effect here, as messages already pass both ways along a link.")
    defaults = (_TRAIN_SIZE, _TYPED.recipe["train_size"]) if dataset.codes.any() else (_TRAIN_SIZE,)
    if recipe["setting"] == "inductive" and recipe["train_size"] not in defaults:
        raise InputError(
            "train_size has no effect with setting=inductive, which splits the nodes. Leave it out."
        )


@hookimpl
def describe() -> PluginInfo:
    return PluginInfo(
        name="linkpred",
        summary="Graph2Feat: link prediction by a teacher layer, and by an MLP distilled from it",
        kind="link_prediction",
        seam=Seam("gnnswap_linkpred.models.make_conv", _slot),
        default_dataset="chameleon",
        families=("network",),
        check=_check,
        options=(
            Option(
                "setting",
                "transductive",
                "`inductive` scores new nodes' links",
                ("transductive", "inductive"),
            ),
            TrainSize(
                default=_TRAIN_SIZE, help="transductive: the links trained on; the rest validate and test"
            ),
            Option("epochs", 300, "full-batch steps of each model", minimum=1),
            Option("width", 128, "embedding width", minimum=1),
            Option("lr", 1e-3, "Adam's learning rate", minimum=0),
            Option("beta", 0.005, "weight of the student's link loss beside matching the teacher", minimum=0),
        ),
        presets={"imdb": _TYPED},
        higher_is_better={model + metric: True for model in _MODELS for metric in ("auc", "ap")},
        memory_mb=1500,
    )


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_linkpred.task import prepare

    return prepare(run, dataset)


@hookimpl
def build_predictor(run: Run, state: State) -> Teacher:
    from gnnswap_linkpred.models import TypedTeacher, VariationalTeacher

    if state["types"] > 1:
        return TypedTeacher(state["features"], run.recipe["width"], state["types"])
    return VariationalTeacher(state["features"], run.recipe["width"])


@hookimpl
def predict(model: Teacher, batch: LinkTask) -> Tensor:
    from gnnswap_linkpred.training import link_scores

    return link_scores(model(batch.training), batch.training.links)


@hookimpl
def fit(run: Run, data: Prepared, model: Teacher) -> dict[str, int]:
    from gnnswap_linkpred.training import train_all

    return train_all(run, data.payload, model)


@hookimpl
def compute_metrics(data: Prepared, model: Teacher) -> dict[str, float]:
    from gnnswap_linkpred.training import evaluate

    task: LinkTask = data.payload
    return {
        prefix + name: value
        for prefix, encoder in zip(_MODELS, (model, *task.students), strict=True)
        for name, value in evaluate(encoder, task.whole, task.test).items()
    }
