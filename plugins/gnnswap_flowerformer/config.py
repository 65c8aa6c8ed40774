"""The upstream's config under a recipe."""

from typing import Any

import yaml

from gnnswap import Run


def shipped_config(run: Run, name: str) -> Any:
    from utils import Option

    assert run.source
    return Option(yaml.safe_load((run.source / "cfgs" / name / "FLOWERFormer.yaml").read_bytes()))


def warmup_epochs(run: Run) -> int:
    """A warm-up as long as the run would never reach the learning rate, so it is cut to a tenth."""
    asked, epochs = run.recipe["warmup_epochs"], run.recipe["epochs"]
    return asked if asked < epochs or run.recipe["as_published"] else epochs // 10


def configure(run: Run) -> Any:
    """A shipped config for the recipe's model, with the recipe's values written into it."""
    recipe = run.recipe
    config = shipped_config(run, "nb301" if recipe["cells"] == 2 else "nb101")
    config.gnn.dim_inner = config.gt.dim_hidden = recipe["width"]
    config.gt.layers = recipe["layers"]
    config.gt.attn_dropout = recipe["attn_dropout"]
    config.train.batch_size = recipe["batch_size"]
    config.optim.max_epoch = recipe["epochs"]
    config.optim.num_warmup_epochs = warmup_epochs(run)
    config.optim.base_lr = recipe["lr"]
    config.optim.weight_decay = recipe["weight_decay"]
    config.dag.compare.margin = recipe["margin"]
    config.dag.compare.do_limit = bool(recipe["pairs_per_graph"])
    config.dag.compare.max_compare_ratio = recipe["pairs_per_graph"]
    return config
