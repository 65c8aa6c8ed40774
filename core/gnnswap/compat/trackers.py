"""Experiment trackers that contact nobody, and pass on the numbers that they are given."""

import importlib.abc
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from gnnswap.compat import lightning
from gnnswap.compat.repairs import Repairs
from gnnswap.errors import GnnswapError

Log = Callable[[Mapping[str, Any]], None]
_ONLINE = ("wandb", "mlflow", "comet_ml", "neptune", "clearml", "aim", "swanlab", "visdom", "outdated")
"""These are replaced even where they are installed. `outdated` asks a package index for newer versions."""


class _Idle(type):
    """A class that takes any call, attribute or `with` block, and does nothing."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _idle(name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        is_decorating = len(args) == 1 and not kwargs and isinstance(args[0], type(_idle))
        return args[0] if is_decorating else cls

    def __enter__(cls) -> Any:
        return cls

    def __exit__(cls, *exception: object) -> None:
        pass

    def __getitem__(cls, key: object) -> Any:
        return cls

    def __setitem__(cls, key: object, value: object) -> None:
        pass

    def __iter__(cls) -> Iterator[Any]:
        return iter(())


def _idle(name: str, /, **members: Any) -> Any:
    return _Idle(name, (), members)


class _Settings(dict[str, Any]):
    """wandb's `config` and `summary`: a dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"wandb's config has no {name}. A sweep's values cannot be fetched offline.")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def update(self, values: Any = None, allow_val_change: bool = False, **more: Any) -> None:  # type: ignore[override]
        self._add({**(dict(values or {}) if hasattr(values, "keys") or not values else vars(values)), **more})

    def _add(self, values: dict[str, Any]) -> None:
        super().update(values)

    def as_dict(self) -> dict[str, Any]:
        return dict(self)


def _wandb(log: Log, module: ModuleType) -> dict[str, Any]:
    class Summary(_Settings):
        def __setitem__(self, name: str, value: Any) -> None:
            self._add({name: value})

        def _add(self, values: dict[str, Any]) -> None:
            super()._add(values)
            log(values)

    def fetch(*args: Any, **kwargs: Any) -> None:
        raise GnnswapError("The script reads runs or files from wandb's server, which is not contacted.")

    def init(*args: Any, **options: Any) -> Any:
        config, summary = _Settings(), Summary()
        config.update(options.get("config") or {})
        name = options.get("name") or "run"
        shared = {
            "config": config,
            "summary": summary,
            "log": lambda data, *_, **__: summary.update(data),
            "use_artifact": fetch,
            "restore": fetch,
        }
        run = _idle(
            "Run",
            **shared,
            name=name,
            id=name,
            dir=tempfile.mkdtemp(),
            project=options.get("project"),
            resumed=False,
            step=0,
            __module__="wandb",
        )
        vars(module).update(shared, run=run)
        return run

    def agent(*args: Any, **kwargs: Any) -> None:
        raise GnnswapError(
            "The script runs a wandb sweep, whose settings come from wandb's server. Run one setting."
        )

    return {
        "init": init,
        "run": None,
        "config": _Settings(),
        "log": lambda data, *_, **__: log(data),
        **dict.fromkeys(("Api", "use_artifact", "restore"), fetch),
        "agent": agent,
        "__version__": "0.19.0",
    }


class _Offline(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, repairs: Repairs, log: Log) -> None:
        self._repairs, self._log = repairs, log

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in _ONLINE:
            return None
        # Every tracker is a package, so a single file of that name is the repository's own.
        own = None if "." in name else PathFinder.find_spec(name)
        return (
            own if own and own.submodule_search_locations is None else ModuleSpec(name, self, is_package=True)
        )

    def exec_module(self, module: ModuleType) -> None:
        name, log = module.__name__, self._log
        vars(module)["__getattr__"] = partial(_Idle.__getattr__, _idle(name))
        if name == "outdated":
            vars(module)["check_outdated"] = lambda package, version: (False, version)
        elif "." not in name and name != "comet_ml":  # which Lightning tries to import in any case
            self._repairs.note(f"{name} offline")
        if name == "wandb":
            vars(module).update(_wandb(log, module))
        elif name in ("mlflow", "swanlab"):
            vars(module).update(
                log=lambda data, *_, **__: log(data),
                log_metrics=lambda metrics, *_, **__: log(metrics),
                log_metric=lambda key, value, *_, **__: log({key: value}),
            )


def install(repairs: Repairs, log: Log) -> None:
    sys.meta_path.insert(0, _Offline(repairs, log))
    watched: set[type] = set()

    def add_scalar(tag: str, scalar_value: Any, *args: Any, **kwargs: Any) -> None:
        log({tag: scalar_value})

    def add_scalars(main_tag: str, tag_scalar_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> None:
        log({main_tag: tag_scalar_dict})

    def also(record: Callable[..., None], original: Any, writer: Any, *args: Any, **kwargs: Any) -> Any:
        record(*args, **kwargs)
        return original(writer, *args, **kwargs)

    def watch(module: Any) -> None:
        if module.SummaryWriter in watched:
            return
        watched.add(module.SummaryWriter)
        for record in (add_scalar, add_scalars):
            repairs.wrap(module.SummaryWriter, record.__name__, partial(also, record))

    class SummaryWriter:
        """Stands in where TensorBoard is not installed."""

        def __init__(self, log_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
            self.log_dir = self.logdir = str(log_dir or kwargs.get("logdir") or "runs")
            Path(self.log_dir).mkdir(parents=True, exist_ok=True)

        def __getattr__(self, name: str) -> Any:
            return _Idle.__getattr__(_idle("writer"), name)

        def __enter__(self) -> Any:
            return self

        def __exit__(self, *exception: object) -> None:
            pass

        def add_scalar(self, *args: Any, **kwargs: Any) -> None:
            pass

        add_scalars = add_scalar

    for name in ("torch.utils.tensorboard", "torch.utils.tensorboard.writer", "tensorboardX"):
        repairs.provide(name, lambda: {"SummaryWriter": SummaryWriter})
        repairs.when_imported(name, watch)
    repairs.provide("tensorboardX.summary", lambda: {"hparams": lambda *_, **__: (None, None, None)})
    for package in lightning.PACKAGES:
        repairs.when_imported(package, partial(_watch_lightning, repairs, log))


def _watch_lightning(repairs: Repairs, log: Log, package: Any) -> None:
    def finished(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(trainer, *args, **kwargs)
        log(dict(trainer.callback_metrics))
        return result

    for name in ("fit", "validate", "test"):
        repairs.wrap(package.Trainer, name, finished)
    # Its loggers look for an installed distribution, which the offline trackers are not.
    for tracker, flag in (("wandb", "_WANDB_AVAILABLE"), ("mlflow", "_MLFLOW_AVAILABLE")):
        setattr(getattr(package.loggers, tracker), flag, True)
    # Its default logger works without TensorBoard, so it must not take the stand-in for the real thing.
    if PathFinder.find_spec("tensorboardX") is None:
        package.trainer.connectors.logger_connector.logger_connector._TENSORBOARDX_AVAILABLE = False
