"""NAS-Bench-201 architecture strings, encoded as the bundled data set encodes them."""

import re

from gnnswap.data.graphs import Graph
from gnnswap.data.sets.nb201 import OPERATIONS, arch_string, cell
from gnnswap.data.user.names import folded
from gnnswap.data.user.rows import BadRow, shown
from gnnswap.errors import unknown

_PATTERN = re.compile(re.escape(arch_string(["OP"] * 6)).replace("OP", r"(\w+)"))


def parse_arch(text: str) -> Graph:
    match = _PATTERN.fullmatch("".join(folded(text).split()))
    if not match:
        raise BadRow(
            f"the arch {shown(text)} is not a NAS-Bench-201 cell. "
            f"Write it like {arch_string([*OPERATIONS, OPERATIONS[0]])}"
        )
    for operation in match.groups():
        if operation not in OPERATIONS:
            raise BadRow(str(unknown("operation", operation, OPERATIONS)))
    return cell("", match.groups())
