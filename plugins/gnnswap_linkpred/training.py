"""The teacher, then the two students: full-batch Adam, keeping the weights with the best validation AP."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from sklearn.metrics import average_precision_score, roc_auc_score
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, mse_loss

from gnnswap import GnnswapError, Run
from gnnswap_linkpred.models import Student, Teacher
from gnnswap_linkpred.splits import non_links
from gnnswap_linkpred.task import LinkTask, Pairs, View

_VALIDATE_EVERY = 10


def link_scores(embeddings: Tensor, pairs: Tensor) -> Tensor:
    return (embeddings[pairs[:, 0]] * embeddings[pairs[:, 1]]).sum(1)


@torch.no_grad()
def evaluate(model: nn.Module, view: View, pairs: Pairs) -> dict[str, float]:
    embeddings = model.eval()(view)
    if not embeddings.isfinite().all():
        raise GnnswapError("Training diverged: the embeddings are not finite. Try a lower lr.")
    scores = link_scores(embeddings, torch.cat([pairs.links, pairs.non_links])).cpu().numpy()
    is_link = np.arange(len(scores)) < len(pairs.links)
    return {"auc": roc_auc_score(is_link, scores), "ap": average_precision_score(is_link, scores)}


def train_all(run: Run, task: LinkTask, teacher: Teacher) -> dict[str, int]:
    """Gives the epoch that each model was kept from. The students are left in `task.students`."""
    recipe, view, rng = run.recipe, task.training, np.random.default_rng([run.seed, 1])
    links, types = view.links.cpu().numpy(), view.types.cpu().numpy()

    def negatives() -> Tensor:
        """Only training links are avoided: steering clear of the others would be to know them."""
        return torch.from_numpy(non_links(links, types, links, rng)).to(run.device)

    def link_loss(embeddings: Tensor, against: Tensor) -> Tensor:
        real, fake = link_scores(embeddings, view.links), link_scores(embeddings, against)
        return -logsigmoid(real).mean() - logsigmoid(-fake).mean()

    def teacher_loss() -> Tensor:
        embeddings, penalty = teacher.sample(view)
        return link_loss(embeddings, negatives()) + penalty

    kept = {"teacher_epoch": _fit(run, task, teacher, teacher_loss, 0)}
    with torch.no_grad():
        taught, fixed = teacher.eval()(view), negatives()

    def student_loss(student: Student, distilled: bool) -> Tensor:
        embeddings = student(view)
        own = link_loss(embeddings, fixed)
        return mse_loss(embeddings, taught) + recipe["beta"] * own if distilled else own

    start = Student(view.x.size(1), recipe["width"], types.max() + 1, recipe["setting"] == "inductive")
    for stage, name in enumerate(("student", "undistilled"), 1):
        student = copy.deepcopy(start).to(run.device)
        kept[f"{name}_epoch"] = _fit(run, task, student, partial(student_loss, student, stage == 1), stage)
        task.students.append(student)
    return kept


def _fit(run: Run, task: LinkTask, model: nn.Module, loss: Callable[[], Tensor], stage: int) -> int:
    epochs = run.recipe["epochs"]
    optimiser = torch.optim.Adam(model.parameters(), run.recipe["lr"])
    best_ap, best_epoch, weights = -1.0, 0, {}
    for epoch in range(1, epochs + 1):
        model.train()
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        if epoch % _VALIDATE_EVERY == 0 or epoch == epochs:
            ap = evaluate(model, task.whole, task.validation)["ap"]
            if ap > best_ap:
                best_ap, best_epoch, weights = ap, epoch, copy.deepcopy(model.state_dict())
        run.progress(stage * epochs + epoch, 3 * epochs)
    model.load_state_dict(weights)
    return best_epoch
