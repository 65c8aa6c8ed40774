"""Patches of Qua2SeDiMo's loss and trainer. `losses.Criterion` applies them."""

import torch
from torch import Tensor, nn


class HeldLambdaRank(nn.Module):
    """The upstream's LambdaRank calls `backward` itself, just before its trainer zeroes the gradients.

    This lets it do so into a detached copy, and holds the result as a term that can join the loss.
    Pairs keep the upstream's weights, which follow their true ranks from the worst, not the predicted ranks.
    """

    def __init__(self, lambdarank: nn.Module) -> None:
        super().__init__()
        self._lambdarank = lambdarank
        self._terms: list[Tensor] = []

    def forward(self, scores: Tensor, targets: Tensor) -> None:
        copy = scores.detach().requires_grad_()
        self._lambdarank(copy, targets)
        self._terms.append(_with_gradient(scores, copy.grad))

    def release(self) -> Tensor | int:
        """Zero, with the gradients of all the calls since the last release."""
        terms, self._terms = self._terms, []
        return sum(terms)


def unranked_batch(outputs: Tensor, targets: Tensor, hops: list[Tensor]) -> tuple[Tensor, list[list[float]]]:
    """The MSE alone, as the upstream's criteria crash or give NaN when there is nothing to rank.

    That is so for one graph, for graphs that all tie (a fifth are clipped to 0), and for `corr_lambda=0`.
    """
    return nn.functional.mse_loss(outputs, targets), [hop.detach().norm(1, dim=-1).tolist() for hop in hops]


def single_backward(loss: Tensor, parameters: list[nn.Parameter]) -> Tensor:
    """`loss`, with its gradient worked out once, as the upstream's trainer asks for it twice a step."""
    pairs = zip(parameters, torch.autograd.grad(loss, parameters, allow_unused=True), strict=True)
    return loss.detach() + sum(_with_gradient(*pair) for pair in pairs if pair[1] is not None)


def _with_gradient(values: Tensor, gradient: Tensor | None) -> Tensor:
    """A zero whose gradient with respect to `values` is exactly `gradient`."""
    assert gradient is not None
    return ((values - values.detach()) * gradient).sum()
