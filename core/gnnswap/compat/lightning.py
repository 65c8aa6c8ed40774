"""Lightning 1.x code on Lightning 2, and trainers that ask for a GPU where there is none."""

import functools
import inspect
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from gnnswap.compat.repairs import Repairs
from gnnswap.errors import GnnswapError

PACKAGES = ("pytorch_lightning", "lightning.pytorch")
_NO_EFFECT_ON_RESULTS = (
    "progress_bar_refresh_rate weights_summary auto_select_gpus flush_logs_every_n_steps log_gpu_memory "
    "terminate_on_nan track_grad_norm "
    "weights_save_path process_position amp_backend move_metrics_to_cpu prepare_data_per_node"
)
_RENAMED = {"checkpoint_callback": "enable_checkpointing", "replace_sampler_ddp": "use_distributed_sampler"}


def install(repairs: Repairs) -> None:
    for package in PACKAGES:
        repairs.when_imported(package, partial(_patch, repairs))


def _patch(repairs: Repairs, lightning: Any) -> None:
    known = inspect.signature(lightning.Trainer.__init__).parameters

    def initialise(original: Any, trainer: Any, *args: Any, **given: Any) -> None:
        options = {}
        for name, value in given.items():
            if name in known:
                options[name] = value
                continue
            repairs.note(f"Trainer({name}=)")
            if name == "gpus":
                options |= (
                    {"accelerator": "gpu", "devices": value}
                    if value and value != "0"
                    else {"accelerator": "cpu"}
                )
            elif name in _RENAMED:
                options[_RENAMED[name]] = value
            elif value and name not in _NO_EFFECT_ON_RESULTS.split():
                raise GnnswapError(
                    f"Lightning has removed Trainer({name}=), and gnnswap has no repair for it."
                )
        wants_gpu = options.get("accelerator") in ("gpu", "cuda") or (
            isinstance(options.get("devices"), Sequence) and options["devices"] != "auto"
        )
        if wants_gpu and not torch.cuda.is_available():
            repairs.note("the CPU in place of a GPU")
            options |= {"accelerator": "cpu", "devices": 1, "strategy": "auto"}
        original(trainer, *args, **options)

    def subclassed(cls: type, **keywords: Any) -> None:
        super(lightning.LightningModule, cls).__init_subclass__(**keywords)
        for stage, hook in (("training", "train"), ("validation", "validation"), ("test", "test")):
            if f"{stage}_epoch_end" in vars(cls):
                repairs.note(f"LightningModule.{stage}_epoch_end")
                _collect_outputs(cls, stage, f"on_{hook}_epoch_end")

    repairs.wrap(lightning.Trainer, "__init__", initialise)
    lightning.LightningModule.__init_subclass__ = classmethod(subclassed)


def _collect_outputs(cls: Any, stage: str, hook: str) -> None:
    """Lightning 1 kept the output of each step, and gave the list to `<stage>_epoch_end`."""
    step, epoch_end, after = (
        getattr(cls, f"{stage}_step"),
        getattr(cls, f"{stage}_epoch_end"),
        getattr(cls, hook),
    )
    kept = f"_{stage}_outputs"

    @functools.wraps(step)
    def keeping(module: Any, *args: Any, **kwargs: Any) -> Any:
        output = step(module, *args, **kwargs)
        if output is not None:
            copy = {"loss": output} if stage == "training" and isinstance(output, Tensor) else output
            vars(module).setdefault(kept, []).append(
                torch.utils._pytree.tree_map_only(Tensor, Tensor.detach, copy)
            )
        return output

    def ending(module: Any) -> None:
        epoch_end(module, vars(module).pop(kept, []))
        after(module)

    delattr(cls, f"{stage}_epoch_end")
    setattr(cls, f"{stage}_step", keeping)
    setattr(cls, hook, ending)
