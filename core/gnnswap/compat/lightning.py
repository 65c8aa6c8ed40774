"""Lightning 1.x code on Lightning 2, and trainers that ask for a GPU where there is none."""

import argparse
import inspect
import json
import pkgutil
from collections import defaultdict
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from gnnswap.compat.repairs import Repairs
from gnnswap.errors import GnnswapError

PACKAGES = ("pytorch_lightning", "lightning.pytorch")
_NO_EFFECT_ON_RESULTS = (
    "progress_bar_refresh_rate weights_summary auto_select_gpus flush_logs_every_n_steps log_gpu_memory "
    "terminate_on_nan track_grad_norm "
    "weights_save_path process_position amp_backend move_metrics_to_cpu prepare_data_per_node"
)
_RENAMED = {"checkpoint_callback": "enable_checkpointing", "replace_sampler_ddp": "use_distributed_sampler"}
_MOVED = {
    ".loggers": {"LightningLoggerBase": ".loggers:Logger"},
    ".utilities.seed": {"seed_everything": ":seed_everything"},
    ".callbacks": {"ProgressBarBase": ".callbacks:ProgressBar"},
}
_MODULES = {
    ".core.lightning": ".core.module",
    ".callbacks.base": ".callbacks.callback",
    ".utilities.distributed": ".utilities.rank_zero",
}
_OLD_STRATEGIES = ("dp", "ddp", "ddp_spawn")
_EPOCH_ENDS = ("training_epoch_end", "validation_epoch_end", "test_epoch_end")
_NEVER_CALLED = (
    "training_step_end",
    "validation_step_end",
    "test_step_end",
    "on_epoch_start",
    "on_epoch_end",
)


def install(repairs: Repairs) -> None:
    for package in PACKAGES:
        repairs.when_imported(package, partial(_patch, repairs))
        for module, names in _MOVED.items():
            members = {old: partial(pkgutil.resolve_name, package + new) for old, new in names.items()}
            repairs.restore(package + module, members)
        for old, new in _MODULES.items():
            repairs.alias(package + old, package + new)


def _patch(repairs: Repairs, lightning: Any) -> None:
    known = inspect.signature(lightning.Trainer.__init__).parameters
    collector = type("EpochEnds", (_EpochEnds, lightning.Callback), {})

    def initialise(original: Any, trainer: Any, *args: Any, **given: Any) -> None:
        options = {name: value for name, value in given.items() if name in known}
        removed = {name: value for name, value in given.items() if name not in known}
        for name in ("accelerator", "devices", "strategy"):
            if options.get(name, "auto") is None:
                repairs.note(f"Trainer({name}=None)")
                del options[name]
        for name, value in removed.items():
            repairs.note(f"Trainer({name}=)")
            options |= _translated(name, value, options, lightning)
        if not torch.cuda.is_available():
            options |= _on_cpu(repairs, options)
        original(trainer, *args, **options)
        trainer._written_for_lightning_1 = bool(removed)

    def verify(original: Any, trainer: Any) -> None:
        module = trainer.lightning_module
        hooks = [name for name in _EPOCH_ENDS if callable(getattr(module, name, None))]
        if hooks or getattr(trainer, "_written_for_lightning_1", False):
            for name in _NEVER_CALLED:
                if hasattr(module, name):
                    raise GnnswapError(f"Lightning no longer calls {name}, and gnnswap has no repair for it.")
        if hooks:  # first, as other callbacks read what these hooks log
            others = [each for each in trainer.callbacks if not isinstance(each, _EpochEnds)]
            trainer.callbacks = [collector(repairs), *others]
        own = {name: vars(module)[name] for name in hooks if name in vars(module)}
        vars(module).update(dict.fromkeys(hooks))  # Lightning refuses a module on which it sees them
        try:
            original(trainer)
        finally:
            for name in hooks:
                del vars(module)[name]
            vars(module).update(own)

    def add_argparse_args(parser: argparse.ArgumentParser, **options: Any) -> argparse.ArgumentParser:
        repairs.note("Trainer.add_argparse_args")
        for name, default in defaults.items():
            parser.add_argument(f"--{name}", default=default, type=_literal, nargs="?", const=True)
        return parser

    def from_argparse_args(args: Any, **options: Any) -> Any:
        repairs.note("Trainer.from_argparse_args")
        given = {name: value for name, value in vars(args).items() if value != defaults.get(name, value)}
        return lightning.Trainer(**given | options)

    defaults = {name: each.default for name, each in known.items() if name not in ("self", "callbacks")}
    defaults |= dict.fromkeys(("gpus", "resume_from_checkpoint", *_NO_EFFECT_ON_RESULTS.split()))
    lightning.Trainer.add_argparse_args = staticmethod(add_argparse_args)
    lightning.Trainer.from_argparse_args = staticmethod(from_argparse_args)
    repairs.wrap(lightning.Trainer, "__init__", initialise)
    repairs.wrap(lightning.trainer.trainer, "_verify_loop_configurations", verify)


def _literal(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text


def _translated(name: str, value: Any, options: dict[str, Any], lightning: Any) -> dict[str, Any]:
    """Today's options for one that `Trainer` has lost."""
    if name == "gpus":
        if not value or value == "0":
            return {"accelerator": options.get("accelerator", "cpu")}
        strategy = (
            {"strategy": options["accelerator"]} if options.get("accelerator") in _OLD_STRATEGIES else {}
        )
        return {"accelerator": "gpu", "devices": value, **strategy}
    if name == "checkpoint_callback" and isinstance(value, lightning.Callback):
        others = options.get("callbacks") or []
        return {"callbacks": [*(others if isinstance(others, list) else [others]), value]}
    if name in _RENAMED:
        return {} if value is None else {_RENAMED[name]: value}
    is_off = value is not False if name == "automatic_optimization" else not value
    if is_off or name in _NO_EFFECT_ON_RESULTS.split():
        return {}
    raise GnnswapError(f"Lightning has removed Trainer({name}=), and gnnswap has no repair for it.")


def _on_cpu(repairs: Repairs, options: dict[str, Any]) -> dict[str, Any]:
    """The options that move a trainer from a GPU to the CPU, if it asks for one."""
    accelerator, devices = options.get("accelerator", "auto"), options.get("devices", "auto")
    if isinstance(devices, str) and "," in devices:
        devices = devices.strip(", ").split(",")
    is_list = hasattr(devices, "__len__") and not isinstance(devices, str)
    if accelerator not in ("gpu", "cuda") and not (
        accelerator in ("auto", "cpu") and (is_list or str(devices) == "-1")
    ):
        return {}
    count = len(devices) if is_list else 1 if devices == "auto" else int(devices)
    if count > 1:
        raise GnnswapError(
            f"The Trainer asks for {count} GPUs, and there is none. One CPU in their place would "
            "change the size of a batch. Ask for one device."
        )
    repairs.note("the CPU in place of a GPU")
    moved = {"accelerator": "cpu", "devices": 1, "strategy": "auto"}
    if str(options.get("precision")) in ("16", "16-mixed"):  # Lightning would take the coarser bfloat16
        repairs.note("single precision in place of mixed")
        moved["precision"] = "32-true"
    return moved


class _EpochEnds:
    """Lightning 1 kept the output of each step, and gave the list to `<stage>_epoch_end`."""

    def __init__(self, repairs: Repairs) -> None:
        self._repairs = repairs
        self._outputs: dict[str, dict[int, list[Any]]] = defaultdict(partial(defaultdict, list))

    def _keep(self, stage: str, module: Any, output: Any, loader: int) -> None:
        if output is not None and callable(getattr(module, f"{stage}_epoch_end", None)):
            self._outputs[stage][loader].append(tree_map_only(Tensor, Tensor.detach, output))

    def _end(self, stage: str, module: Any, loaders: int) -> None:
        if callable(hook := getattr(module, f"{stage}_epoch_end", None)):
            self._repairs.note(f"LightningModule.{stage}_epoch_end")
            lists = [self._outputs[stage].pop(loader, []) for loader in range(loaders)]
            hook(lists[0] if loaders == 1 else lists)

    def on_train_batch_end(self, trainer: Any, module: Any, output: Any, *batch: Any) -> None:
        self._keep("training", module, None if isinstance(output, dict) and not output else output, 0)

    def on_validation_batch_end(
        self, trainer: Any, module: Any, output: Any, batch: Any, position: int, loader: int = 0
    ) -> None:
        self._keep("validation", module, output, loader)

    def on_test_batch_end(
        self, trainer: Any, module: Any, output: Any, batch: Any, position: int, loader: int = 0
    ) -> None:
        self._keep("test", module, output, loader)

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        self._end("training", module, 1)

    def on_validation_epoch_end(self, trainer: Any, module: Any) -> None:
        batches = trainer.num_sanity_val_batches if trainer.sanity_checking else trainer.num_val_batches
        self._end("validation", module, len(batches))

    def on_test_epoch_end(self, trainer: Any, module: Any) -> None:
        self._end("test", module, len(trainer.num_test_batches))
