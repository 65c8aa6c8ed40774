"""The upstream's three criteria, with the patches that they need."""

from torch import Tensor, nn

from gnnswap import GnnswapError, Run
from gnnswap_qua2sedimo.denoisers import denoiser_of
from gnnswap_qua2sedimo.folds import lambdarank_acts
from gnnswap_qua2sedimo.patches import HeldLambdaRank, single_backward, unranked_batch
from gnnswap_qua2sedimo.speed import ONE_BACKWARD


class Criterion(nn.Module):
    """Called as the upstream's trainer calls its own, and gives the loss and each hop's norms."""

    def __init__(self, run: Run, model: nn.Module) -> None:
        from ge_utils import diff_srcc

        super().__init__()
        kinds = {"srcc": diff_srcc.CorrelLoss, "ndcg": diff_srcc.LTRLoss, "hybrid": diff_srcc.MixedLoss}
        self._weight, self._acts = run.recipe["corr_lambda"], lambdarank_acts(run)
        hops = list(denoiser_of(run.family).hops)
        self._theirs = kinds[run.recipe["loss"]](nn.MSELoss(), l_lambda=self._weight, p=1, srcc_list=hops)
        self._lambdarank = self._theirs.ph = HeldLambdaRank(diff_srcc.rankloss())
        self._once = run.uses(ONE_BACKWARD)
        self._trained = [parameter for parameter in model.parameters() if parameter.requires_grad]

    def forward(
        self, outputs: Tensor, targets: Tensor, hops: list[Tensor]
    ) -> tuple[Tensor, list[list[float]]]:
        if self._weight and targets.min() < targets.max():
            loss, norms = self._theirs(outputs, targets, hops)
        else:
            loss, norms = unranked_batch(outputs, targets, hops)
        held = self._lambdarank.release()
        if self._acts:
            loss = loss + self._weight * held
        if not loss.isfinite():
            raise GnnswapError(f"Training diverged: the loss is {loss.item()}. Try a lower lr.")
        return single_backward(loss, self._trained) if self._once else loss, norms
