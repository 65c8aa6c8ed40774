"""The two student runs that go with a teacher's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gnnswap.options import Option, Value
from gnnswap.plan.request import PlanContext
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import STUDENT_VERSION

STUDENT = "student"
_VERSION = {STUDENT_VERSION: 1}
_MEMORY_MB = 2000
_WEIGHTS = (
    Option("beta", 1.0, "weight of the labels", minimum=0),
    Option("gamma", 1.0, "weight of the teacher's embeddings", minimum=0),
    Option("delta", 0.0, "weight of the teacher's predictions", minimum=0),
)
OPTIONS = (
    Option("width", 128, "the student's hidden width", minimum=4),
    Option("epochs", 100, "passes over the training set", minimum=1),
    Option("batch_size", 64, "graphs in a training step", minimum=1),
    Option("lr", 3e-3, "AdamW's learning rate, before cosine decay", minimum=0),
    *_WEIGHTS,
)


def restage(context: PlanContext, teacher: RunSpec) -> RunSpec:
    """In a worker: a stored run's spec with its data set loaded again, so that it can be run."""
    from gnnswap.model.training_data import training_data
    from gnnswap.plugins.registry import Registry

    staged = training_data(teacher, context.settings).write(context.folder)
    return replace(teacher, staged_data=staged, modules=Registry(teacher.files).modules, memory_mb=_MEMORY_MB)


def student_specs(teacher: RunSpec, folder: Path | None, options: Mapping[str, Value]) -> list[RunSpec]:
    """The distilled student, and the same one trained on the labels alone. Both join the teacher's task."""
    student = replace(teacher, kind="student", teacher=folder)
    plain = {**options, **{option.name: option.default for option in _WEIGHTS}}
    return [
        replace(
            student, layer=_name(options, f"teacher={teacher.layer}"), layer_options={**options, **_VERSION}
        ),
        # This one depends only on the teacher's split, so all the teachers of a task and seed share it.
        replace(
            student,
            layer=_name(plain),
            layer_options={**plain, "gamma": 0.0, **_VERSION},
            provenance=replace(teacher.provenance, layer_sources=()),
        ),
    ]


def _name(options: Mapping[str, Value], *more: str) -> str:
    changed = [f"{o.name}={options[o.name]}" for o in OPTIONS if options[o.name] != o.default]
    return f"{STUDENT}:{','.join([*changed, *more])}".removesuffix(":")
