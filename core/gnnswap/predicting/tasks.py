"""Which runs predict the same thing, so that their mean has a meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gnnswap.errors import InputError
from gnnswap.plan.spec import RunIdentity
from gnnswap.results.record import Record


@dataclass(frozen=True)
class Subject:
    """The data and the label that a model was trained on."""

    dataset: str
    data_checksum: str | None
    """It also covers the columns that decide the split."""
    target: str
    train_target: str
    higher_is_better: bool
    """Of `train_target`."""

    @classmethod
    def of(cls, run: RunIdentity) -> "Subject":
        checksum, direction = run.provenance.data_checksum, run.data.train_higher_is_better
        return cls(run.dataset, checksum, run.target, run.train_target, direction)

    def differences(self, other: "Subject") -> Iterator[str]:
        """A file that was only renamed makes none."""
        same_data = self.data_checksum == other.data_checksum
        if not same_data and self.dataset != other.dataset:
            yield f"the data ({self.dataset} and {other.dataset})"
        if self.target != other.target:
            yield f"the target ({self.target} and {other.target})"
        elif self.train_target != other.train_target:
            yield f"the target trained on ({self.train_target} and {other.train_target})"
        elif self.higher_is_better != other.higher_is_better:
            yield "whether a higher label is better"
        elif not same_data and self.dataset == other.dataset:
            yield f"the content of {self.dataset}, or how it was read or split"


def check_one_task(runs: Sequence[Record]) -> None:
    """Layers, recipes, seeds and plugins may differ."""
    first = runs[0]
    for run in runs[1:]:
        found = list(Subject.of(first).differences(Subject.of(run)))
        if first.split.kind != run.split.kind and first.split.kind and run.split.kind:
            found.append(f"the kind of split ({first.split.kind} and {run.split.kind})")
        if found:
            raise InputError(
                f"{first.path} and {run.path} are runs of different tasks, so they cannot be averaged. "
                f"They differ in {', and in '.join(found)}. Name runs of one task."
            )
