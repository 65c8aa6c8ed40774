"""The two search spaces that AutoBuild knows block by block, keyed by data set family."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from types import MappingProxyType

ONNX_IR = "onnx-ir"
EXPANSIONS, KERNELS, DEPTHS = (3, 4, 6), (3, 5, 7), (2, 3, 4)
UNITS = 5


@dataclass(frozen=True)
class Space:
    """Five units of two to four blocks."""

    name: str
    """As the upstream's `-families` spells it."""
    version: int
    tail: int
    """Blocks in a sixth stage, which the upstream scores as part of the fifth unit."""

    @property
    def blocks(self) -> tuple[str, ...]:
        return tuple(f"mbconv{self.version}_e{e}_k{k}" for e, k in itertools.product(EXPANSIONS, KERNELS))

    def holds(self, stages: Sequence[Sequence[str]]) -> bool:
        depths = [len(blocks) for blocks in stages]
        return (
            len(depths) >= UNITS
            and set(depths[:UNITS]) <= set(DEPTHS)
            and depths[UNITS:] == ([self.tail] if self.tail else [])
            and set(itertools.chain(*stages)) <= set(self.blocks)
        )


SPACES = MappingProxyType({"ofa-mbv3": Space("ofa_mbv3", 3, 0), "ofa-pn": Space("ofa_pn", 2, 1)})
