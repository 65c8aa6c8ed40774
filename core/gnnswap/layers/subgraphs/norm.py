"""Batch normalisation over rows that may each stand for many."""

import torch
from torch import Tensor, nn


class RowNorm(nn.BatchNorm1d):
    """Equals `BatchNorm1d` on the rows, each repeated `copies` times. A single row is no error."""

    def forward(self, rows: Tensor, copies: Tensor | None = None) -> Tensor:
        mean, variance = self.running_mean, self.running_var
        assert mean is not None and variance is not None and self.momentum is not None
        if not self.training or len(rows) < 2:
            return nn.functional.batch_norm(rows, mean, variance, self.weight, self.bias, eps=self.eps)
        if copies is None:
            return super().forward(rows)
        total = copies.sum()
        batch_mean = (copies / total) @ rows
        centred = rows - batch_mean
        batch_variance = (copies / total) @ (centred * centred)
        with torch.no_grad():
            mean.lerp_(batch_mean, self.momentum)
            variance.lerp_(batch_variance * total / (total - 1), self.momentum)
        return torch.addcmul(self.bias, centred, self.weight * (batch_variance + self.eps).rsqrt())
