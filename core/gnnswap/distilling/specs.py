"""The two student runs that go with a teacher's."""

import dataclasses
from collections.abc import Mapping

from gnnswap.options import Option, Value
from gnnswap.runs.spec import RunSpec

STUDENT = "student"
_VERSION = {"student_results_version": 1}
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


def is_student(spec: RunSpec) -> bool:
    return _VERSION.keys() <= spec.layer_options.keys()


def student_specs(teacher: RunSpec, options: Mapping[str, Value]) -> tuple[RunSpec, RunSpec]:
    """The distilled student, and the same one trained on the labels alone. Both join the teacher's task."""
    plain = {**options, **{option.name: option.default for option in _WEIGHTS}}
    return (
        dataclasses.replace(
            teacher, layer=_name(options, f"teacher={teacher.layer}"), layer_options={**options, **_VERSION}
        ),
        # It depends on the teacher's split only, so all the teachers of a task and seed share it.
        dataclasses.replace(
            teacher,
            layer=_name(plain),
            layer_options={**plain, "gamma": 0.0, **_VERSION},
            provenance={**teacher.provenance, "layer_sources": []},
        ),
    )


def _name(options: Mapping[str, Value], *more: str) -> str:
    changed = [f"{o.name}={options[o.name]}" for o in OPTIONS if options[o.name] != o.default]
    return f"{STUDENT}:{','.join([*changed, *more])}".removesuffix(":")
