"""What a new plugin should pass to a repository's classes, going by the names of their parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.authoring.outline import Class, Parameter
from gnnswap.authoring.scanning import Candidate, Module, Scan
from gnnswap.errors import InputError, unknown

_SIZE = r"(_?(channels?|dims?|size|feat(ure)?s?|width|units))?"
_EDGE_WIDTH = rf"(n|num_|dim_)?(edge{_SIZE}{_SIZE}|feat_edge)"
_IN = rf"(n_?|num_|dim_|d_|c_)?(in(put)?|node|feat(ure)?s?|feat_node){_SIZE}{_SIZE}"
_OUT = rf"(n_?|num_|dim_|d_|c_)?(out(put)?s?|class(es)?|tasks?|targets?){_SIZE}"
_HIDDEN = rf"(n_?|num_|dim_|d_)?(hid(den)?|h|emb(ed(ding)?)?|dim|width|channels){_SIZE}"
_MLP = r"nn|mlp"
_FEATURES = r"edge_(attr|feat\w*)"
_MODEL_ARGUMENTS = (
    (_EDGE_WIDTH, 'state["edge_width"]'),
    (_IN, 'state["node_width"]'),
    (_OUT, "1"),
    (_HIDDEN, 'run.recipe["width"]'),
    (r"(n_?|num_)?(layers?|convs)|depth", 'run.recipe["layers"]'),
    (r"drop\w*", "0.0"),
)
_LAYER_ARGUMENTS = ((f"{_EDGE_WIDTH}|{_IN}|{_OUT}|{_HIDDEN}", "width"), (_MLP, "nn.Linear(width, width)"))
_CALL_ARGUMENTS = (
    (r"x|h|(node_)?feat(ure)?s?", "batch.x"),
    (r"edge_index|edges", "batch.edge_index"),
    (_FEATURES, "batch.edge_attr"),
    (r"batch(_index)?", "batch.batch"),
    (r"data|graphs?|g|batched_data", "batch"),
)


@dataclass(frozen=True)
class Guess:
    """Pieces of source for the template."""

    candidate: Candidate
    slot_parameters: str
    slot: str
    uses_edges: bool
    """Whether the layer cannot do without edge features."""
    model: tuple[Module, Class] | None
    """`None` where no model could be made out, and a plain stack of the layer stands in."""
    arguments: str
    """Of the model's constructor or, with no model, of the layer's."""
    call: str


def guess(found: Scan, seam: str | None) -> Guess:
    """The first seam with a model that can be built, else the first whose layer can."""
    candidates = [candidate for candidate in found.candidates if seam in (None, candidate.seam)]
    if seam and not candidates:
        raise unknown("seam", seam, (candidate.seam for candidate in found.candidates))
    usable = [c for c in candidates if not c.module.file.is_script]
    usable.sort(key=lambda candidate: not candidate.kind.startswith("own"))
    guesses = (made for attempt in (_with_model, _with_stack) for c in usable if (made := attempt(found, c)))
    if first := next(guesses, None):
        return first
    raise InputError(
        "No layer was found that can be imported without running a script, and built from its widths. "
        "For a script, use `gnnswap exec`. Otherwise see `gnnswap plugin scan`, and write the seam by hand."
    )


def _with_model(found: Scan, candidate: Candidate) -> Guess | None:
    name, slot = candidate.seam.rpartition(".")[2], _slot(candidate.layer)
    inner = {cls.name for cls in candidate.module.file.classes if name in cls.mentions and cls.name != name}
    pairs = [(m, cls) for m in found.modules if not m.file.is_script for cls in m.file.classes]
    outer = [(m, cls) for m, cls in pairs if (cls.mentions - {cls.name}) & inner]
    for module, cls in (
        *outer,
        *((m, cls) for m, cls in pairs if m is candidate.module and cls.name in inner),
    ):
        arguments = _fill(cls.built_with, _MODEL_ARGUMENTS)
        call = _fill_call(cls.called_with or ())
        # One output a graph, from a softmax, would be a constant.
        is_regressor = not cls.mentions & {"softmax", "log_softmax"}
        if slot and arguments and call and is_regressor and "node_width" in arguments:
            pools = any("pool" in word.lower() or "scatter" in word for word in cls.mentions)
            if (pools or "=1" in arguments) and module.import_root == candidate.module.import_root:
                return Guess(candidate, *slot, (module, cls), arguments, call)
    return None


def _with_stack(found: Scan, candidate: Candidate) -> Guess | None:
    slot = _slot(candidate.layer)
    arguments = _fill(candidate.layer.built_with, _LAYER_ARGUMENTS, optional=False)
    required = [p.name for p in candidate.layer.called_with or () if p.default is None]
    if not (slot and arguments and required[1:2] == ["edge_index"] and len(required) <= 2 + slot[2]):
        return None
    return Guess(candidate, *slot, None, arguments, "x, batch.edge_index" + ", edges" * slot[2])


def _fill(
    parameters: Sequence[Parameter], roles: Sequence[tuple[str, str]], optional: bool = True
) -> str | None:
    """`None` if a required parameter has no known role. An optional one is set if the data decides it."""
    given = []
    for parameter in parameters:
        value = next((value for role, value in roles if re.fullmatch(role, parameter.name.lower())), None)
        if parameter.default is None and value is None:
            return None
        if parameter.default is None or (optional and value and value.startswith(("state", "1"))):
            given.append(f"{parameter.name}={value}")
    return ", ".join(given)


def _fill_call(parameters: Sequence[Parameter]) -> str | None:
    if [parameter.name for parameter in parameters] == ["batch"]:
        return "batch"
    wanted = [Parameter(p.name, None) if p.name == "batch" else p for p in parameters]
    return _fill(wanted, _CALL_ARGUMENTS, optional=False)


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
