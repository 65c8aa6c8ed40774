"""How to build a repository's layer when there is no run to go by: from the names of its parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.authoring.outline import Class, Parameter
from gnnswap.authoring.scanning import Candidate, Scan
from gnnswap.errors import InputError, unknown

_SIZE = r"(_?(channels?|dims?|size|feat(ure)?s?|width|units))?"
_EDGE_WIDTH = rf"(n|num_|dim_)?(edge{_SIZE}{_SIZE}|feat_edge)"
_IN = rf"(n_?|num_|dim_|d_|c_)?(in(put)?|node|feat(ure)?s?|feat_node){_SIZE}{_SIZE}"
_OUT = rf"(n_?|num_|dim_|d_|c_)?(out(put)?s?|class(es)?|tasks?|targets?){_SIZE}"
_HIDDEN = rf"(n_?|num_|dim_|d_)?(hid(den)?|h|emb(ed(ding)?)?|dim|width|channels){_SIZE}"
_MLP = r"nn|mlp"
_FEATURES = r"edge_(attr|feat\w*)"
_LAYER_ARGUMENTS = ((f"{_EDGE_WIDTH}|{_IN}|{_OUT}|{_HIDDEN}", "width"), (_MLP, "nn.Linear(width, width)"))


@dataclass(frozen=True)
class Guess:
    """Pieces of source for the template."""

    candidate: Candidate
    slot_parameters: str
    slot: str
    uses_edges: bool
    """Whether the layer cannot do without edge features."""
    arguments: str
    """Of the layer's constructor."""
    call: str


def guess(found: Scan, seam: str | None) -> Guess:
    """The first seam whose layer can be built from its widths."""
    candidates = [candidate for candidate in found.candidates if seam in (None, candidate.seam)]
    if seam and not candidates:
        raise unknown("seam", seam, (candidate.seam for candidate in found.candidates))
    usable = [c for c in candidates if not c.module.file.is_script]
    usable.sort(key=lambda candidate: not candidate.kind.startswith("own"))
    if first := next(filter(None, map(_with_stack, usable)), None):
        return first
    raise InputError(
        "No layer was found that can be imported without running a script, and built from its widths. "
        "Run it under `gnnswap exec`, and give that run to --from-run."
    )


def _with_stack(candidate: Candidate) -> Guess | None:
    slot = _slot(candidate.layer)
    arguments = _fill(candidate.layer.built_with)
    required = [p.name for p in candidate.layer.called_with or () if p.default is None]
    if not (slot and arguments and required[1:2] == ["edge_index"] and len(required) <= 2 + slot[2]):
        return None
    return Guess(candidate, *slot, arguments, "x, batch.edge_index" + ", edges" * slot[2])


def _fill(parameters: Sequence[Parameter]) -> str | None:
    """`None` if a required parameter has no known role."""
    given = []
    for name in (parameter.name for parameter in parameters if parameter.default is None):
        value = next((value for role, value in _LAYER_ARGUMENTS if re.fullmatch(role, name.lower())), None)
        if value is None:
            return None
        given.append(f"{name}={value}")
    return ", ".join(given)


def _slot(layer: Class) -> tuple[str, str, bool] | None:
    """The parameters and the result of a seam's `slot`, and whether the layer needs edge features."""
    names = [parameter.name for parameter in layer.built_with]

    def first(role: str) -> str | None:
        return next((name for name in names if re.fullmatch(role, name.lower())), None)

    into, out = first(_IN) or first(_HIDDEN), first(_OUT) or first(_HIDDEN)
    if not (into and out):
        if not (mlp := first(_MLP)):
            return None
        into, out = f"_linears({mlp})[0].size(1)", f"_linears({mlp})[-1].size(0)"
    elif {"heads", "concat"} <= set(names):
        out = f"{out} * (heads if concat else 1)"
    needs_edges = any(p.default is None and re.fullmatch(_FEATURES, p.name) for p in layer.called_with or ())
    needs_edges = needs_edges or layer.name == "GINEConv"
    # With no width of their own, edge features are as wide as the nodes' that they are added to.
    edges = " or ".join(filter(None, [first(_EDGE_WIDTH), into if needs_edges else "0"]))
    body = f"gnnswap.Slot({into}, {out}, {edges})"
    used = max(place for place, name in enumerate(names) if re.search(rf"\b{name}\b", body))
    return ", ".join([*map(_declared, layer.built_with[: used + 1]), "*args", "**kwargs"]), body, needs_edges


def _declared(parameter: Parameter) -> str:
    """Only a plain default is copied: any other is the repository's code, and would run in the plugin."""
    if parameter.default is None:
        return parameter.name
    is_plain = re.fullmatch(r"[0-9]+|True|False", parameter.default)
    return f"{parameter.name}={parameter.default if is_plain else None}"
