"""How the bundled layers' options bear on each other. Each function is a record's `refine` or `check`."""

from collections.abc import Mapping
from dataclasses import replace

from gnnswap.errors import InputError
from gnnswap.layers.info import LayerChoice, LayerInfo
from gnnswap.options import Value

Values = Mapping[str, Value]
_DELETION_DEPTH = 4


def cheb(info: LayerInfo, values: Values) -> LayerInfo:
    return replace(info, multi_hop=int(values["k"]) > 2)


def gen(info: LayerInfo, values: Values) -> LayerInfo:
    if values["aggr"] == "powermean":
        return info
    _refuse_unused(info, values, "aggr", "p")
    return replace(info, options=tuple(option for option in info.options if option.name != "p"))


def check_gen(choice: LayerChoice) -> None:
    if choice.options["aggr"] != "softmax":
        _refuse_unused(choice.info, choice.options, "aggr", "learn_t")
    if choice.options.get("p") == 1:
        raise InputError("gen's aggr=powermean is the plain mean at p=1. Give another power, such as p=2.")


def jacobi(info: LayerInfo, values: Values) -> LayerInfo:
    if values["basis"] != "jacobi":
        _refuse_unused(info, values, "basis", "a", "b")
    if values["a"] == values["b"] == -1:
        raise InputError("The Jacobi recurrence needs a + b > -2. Raise a or b.")
    if values["basis"] == "bernstein":
        _refuse_unused(info, values, "basis", "gamma", "pcd")
        if values["start"] == "ones":
            raise InputError(
                "The Bernstein terms add up to the identity, so with start=ones the layer would start out "
                "passing no messages. Use start=stable."
            )
    return info


def ak(info: LayerInfo, values: Values) -> LayerInfo:
    unused = {"none": ("cover", "rate", "stride"), "random": ("stride",), "farthest": ("rate",)}
    _refuse_unused(info, values, "drop", *unused.get(str(values["drop"]), ("rate", "stride")))
    return replace(info, passes_messages=True)  # pooling over a ball does, whatever the base


def esan(info: LayerInfo, values: Values) -> LayerInfo:
    if not info.passes_messages:
        raise InputError(
            f"ESAN's subgraphs differ in their edges, which {values['base']} ignores. Choose another base."
        )
    if values["policy"] not in ("nd", "ed"):
        return info
    _refuse_unused(info, values, "policy", "hops")
    if values["depth"] == 1:
        raise InputError(
            f"With policy={values['policy']}, depth=1 separates no more graphs than {values['base']} alone, "
            "however many are stacked. Use depth=3 or more, or policy=ego+."
        )
    options = [
        replace(item, default=_DELETION_DEPTH) if item.name == "depth" else item for item in info.options
    ]
    return replace(info, options=tuple(options))


def _refuse_unused(info: LayerInfo, values: Values, cause: str, *names: str) -> None:
    """A setting that does nothing would give the same numbers under another name."""
    for option in info.options:
        if option.name in names and values[option.name] != option.default:
            raise InputError(
                f"{info.name} option {option.name} has no effect with {cause}={values[cause]}. "
                f"Leave it out, or change {cause}."
            )
