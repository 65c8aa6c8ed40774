"""`--shape`: the sizes that a user gives to the dynamic dimensions of a model's inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gnnswap.data.user.faults import BadRow
from gnnswap.errors import InputError
from gnnswap.text import listed

Shape = tuple[int, ...]


@dataclass(frozen=True)
class GivenShapes:
    """For the reading of one file."""

    sizes: Mapping[str, Shape]
    """By the name of a dimension or of an input."""
    must_apply: bool = True
    """False for those that `predict` takes over from a run, which the new models may not need."""
    _applied: set[str] = field(default_factory=set)

    def settle(self, name: str, declared: Sequence[int | str] | None) -> Shape:
        """An input's shape. A dynamic dimension is `declared` by its name, or `?`. Fixed ones are kept."""
        whole = self.sizes.get(name)
        if declared is None:
            if whole is None:
                raise BadRow(f"its input {name} has no shape. Give it like --shape {name}=1x3x224x224.")
            declared = ["?"] * len(whole)
        if whole and (whole == tuple(declared) or any(isinstance(size, str) for size in declared)):
            self._applied.add(name)
            if len(whole) != len(declared) or any(
                isinstance(own, int) and own != size for own, size in zip(declared, whole, strict=True)
            ):
                raise BadRow(
                    f"its input {name} has the shape {_spelt(declared)}, "
                    f"which --shape {name}={_spelt(whole)} does not fit."
                )
            return whole
        dynamic = list(dict.fromkeys(size for size in declared if isinstance(size, str)))
        known = {each for each in dynamic if each != "?" and len(self.sizes.get(each, ())) == 1}
        self._applied.update(known)
        if unset := [each for each in dynamic if each not in known]:
            options = [f"{name}={_spelt(['N' if isinstance(size, str) else size for size in declared])}"]
            options = options if "?" in unset else [f"{each}=N" for each in unset]
            raise BadRow(
                f"its input {name} has the dynamic shape [{', '.join(map(str, declared))}]. "
                f"Give the sizes with {' '.join(f'--shape {option}' for option in options)}."
            )
        return tuple(self.sizes[size][0] if isinstance(size, str) else size for size in declared)

    def check_applied(self, file: str) -> None:
        if self.must_apply and (idle := [name for name in self.sizes if name not in self._applied]):
            raise InputError(
                f"{file}: --shape would change nothing, as no ONNX model has a dynamic dimension or a "
                f"dynamic input named {listed(idle)}."
            )


def _spelt(shape: Sequence[int | str]) -> str:
    return "x".join(map(str, shape))
