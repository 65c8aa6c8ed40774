"""`gnnswap plugin check`: what a plugin must get right before its comparisons can be trusted."""

import dataclasses
import math
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from gnnswap.checks import trials
from gnnswap.checks.check import Check
from gnnswap.checks.trials import Trial
from gnnswap.errors import AuditError, GnnswapError, InputError
from gnnswap.execute.launcher import Arguments, Launcher, Returned
from gnnswap.layers.choose import plain_name
from gnnswap.layers.info import UPSTREAM
from gnnswap.options import Value
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.plugins.sources import is_local
from gnnswap.settings import Settings

_EPOCHS = 2
_SHOWN_LINES = 6
_TRAINED_LAYER = "sage"


def check(
    name: str, dataset: str | None, layers: Sequence[str], overrides: Mapping[str, Value], settings: Settings
) -> Iterator[Check]:
    """Yield each check as it ends. `layers` (by default, all) are audited, and the first is also trained."""
    files = [Path(name)] if is_file(name) else []
    if not all(map(Path.is_file, files)):
        raise InputError(f"There is no plugin file {name}.")
    try:
        registry = Registry(files)
    except InputError as error:
        yield Check("hooks", "failed", str(error))
        return
    hosts = registry.select([name])
    if len(hosts) != 1 or hosts[0].info.kind != "regression":
        raise InputError(f"{name} is not one plugin with a graph regressor. To audit a layer alone, run it.")
    if any(option.name == "epochs" for option in hosts[0].options):
        overrides = {"epochs": _EPOCHS, **overrides}
    trained = next((layer for layer in layers if plain_name(layer) not in (UPSTREAM, "all")), _TRAINED_LAYER)
    request = Request((name,), (UPSTREAM, trained), (dataset,) if dataset else (), overrides=overrides)
    with Launcher() as launcher:
        plan = launcher.call(make_plan, PlanContext(settings, launcher.folder, "cpu"), [request])
        yield from _Suite(launcher, hosts[0], plan.specs, settings).checks(layers)


class _Suite:
    def __init__(
        self, launcher: Launcher, plugin: Plugin, specs: Sequence[RunSpec], settings: Settings
    ) -> None:
        self._launcher, self._plugin, self._settings = launcher, plugin, settings
        self._own, self._new = specs[:2]
        self._folders = {spec.layer: Path(tempfile.mkdtemp(dir=launcher.folder)) for spec in specs[:2]}
        self._trials: dict[str, Trial] = {}

    def checks(self, layers: Sequence[str]) -> Iterator[Check]:
        hooks = _attempt("hooks", self._hooks)
        yield hooks
        blocked = hooks.status == "failed"
        steps: dict[str, Callable[[], str]] = {
            "audit": lambda: self._audit(layers),
            "determinism": self._determinism,
            "pairing": self._pairing,
            "save and reload": self._reload,
        }
        for name, step in steps.items():
            if blocked:
                yield Check(name, "skipped", "it needs the checks before it to pass")
            else:
                yield (result := _attempt(name, step))
                blocked = name == "audit" and result.status == "failed"
        if upstream := self._plugin.info.upstream:
            yield _attempt(
                "clean checkout", lambda: f"{ensure_checkout(upstream, self._settings)} is unchanged"
            )
        else:
            yield Check("clean checkout", "skipped", "the plugin pins no upstream")

    def _hooks(self) -> str:
        try:
            self._trial(self._own)
        except AuditError:
            return "as far as the audit"
        return f"a run on {self._own.dataset} goes from load_data to a stored result"

    def _audit(self, layers: Sequence[str]) -> str:
        names = [UPSTREAM, self._new.layer, *layers] if layers else []
        faults = self._call(trials.audit_layers, self._own, names, self._settings)
        refused = [name for name, fault in faults.items() if isinstance(fault, InputError)]
        by_cause: dict[str, list[str]] = {}
        for name, fault in faults.items():
            if fault and name not in refused:
                by_cause.setdefault(str(fault), []).append(name)
        if by_cause:
            raise GnnswapError("\n".join(f"{', '.join(names)}: {cause}" for cause, names in by_cause.items()))
        passed = ", ".join(name for name in faults if name not in refused)
        return passed + (f"; the plugin refuses {', '.join(refused)}" if refused else "")

    def _determinism(self) -> str:
        first = self._trial(self._new)
        if self._train(self._new, None).predictions != first.predictions:
            raise GnnswapError(
                "The same run gave other predictions the second time. Draw only from Python's, numpy's or "
                "torch's global stream, or from a generator seeded with run.seed."
            )
        if self._train(dataclasses.replace(self._new, seed=1), None).weights == first.weights != {}:
            raise GnnswapError(
                "Seeds 0 and 1 start from the same weights. Something fixes a seed of its own."
            )
        return f"{self._new.layer} repeats bit for bit, and another seed starts elsewhere"

    def _pairing(self) -> str:
        own, new = self._trial(self._own), self._trial(self._new)
        both = f"{UPSTREAM} and {self._new.layer}"
        if own.split != new.split:
            raise GnnswapError(f"{both} get different splits at one seed.")
        if not own.batches:
            raise GnnswapError("The model was never called in training mode, so nothing was trained.")
        if differing := [
            name for name in {**own.weights, **new.weights} if own.weights.get(name) != new.weights.get(name)
        ]:
            raise GnnswapError(
                f"{both} start with different host weights, such as {differing[0]}. Initialise weights in "
                "build_predictor, before the swap, and not in fit."
            )
        # A loop may stop early for one layer, so only the steps that both took are compared.
        for step, (a, b) in enumerate(zip(own.batches, new.batches, strict=False), 1):
            if a != b:
                raise GnnswapError(f"{both} see a different batch order, from step {step} on.")
        return f"{both} share the split, the host's weights and the order of {len(own.batches)} batches"

    def _reload(self) -> str:
        trial = self._trial(self._new)
        again = self._call(
            trials.predict_again, self._new, self._folders[self._new.layer], trial.rows, self._settings
        )
        gap = max(
            abs(a - b) if math.isfinite(b) else math.inf
            for a, b in zip(trial.predictions, again, strict=True)
        )
        # Batches of another size round differently.
        if gap > 1e-3 * (max(trial.predictions) - min(trial.predictions)) + 1e-6 * max(
            map(abs, trial.predictions)
        ):
            raise GnnswapError(
                f"The reloaded model's predictions differ by up to {gap:.3g}. Keep all that it needs in its "
                "parameters, its buffers or Prepared.state."
            )
        return f"a new process gives the same {len(again)} predictions"

    def _trial(self, spec: RunSpec) -> Trial:
        """The stored run of a layer, which several checks look at."""
        if spec.layer not in self._trials:
            self._trials[spec.layer] = self._train(spec, self._folders[spec.layer])
        return self._trials[spec.layer]

    def _train(self, spec: RunSpec, folder: Path | None) -> Trial:
        return self._call(trials.run_trial, spec, self._settings, folder)

    def _call(self, function: Callable[[*Arguments], Returned], *arguments: *Arguments) -> Returned:
        log = self._launcher.folder / "check.txt"
        log.write_text("")
        try:
            return self._launcher.call(function, *arguments, log=log)
        except GnnswapError as error:
            raise type(error)("\n".join([str(error), *_log_ending(log, self._plugin.origin)])) from None


def _log_ending(log: Path, plugin: str) -> list[str]:
    """The log is temporary, so this copies what shows the plugin's author where it failed."""
    output, _, trace = log.read_text("utf-8", "replace").partition("Traceback (most recent call last):")
    frames = re.findall(r'^  File "(.+)", line (\d+).*\n(?:    (.*))?', trace, re.MULTILINE)
    own = [frame for frame in frames if plugin in frame[0] or is_local(frame[0])]
    shown = dict.fromkeys([*own[-_SHOWN_LINES:], *frames[-1:]])
    printed = [f"  {line[:200]}" for line in output.strip().splitlines()[-_SHOWN_LINES:]]
    return [
        *(f'File "{file.rpartition("/source/")[2]}", line {line}: {code}' for file, line, code in shown),
        *(["The log ends:", *printed] if printed else []),
    ]


def _attempt(name: str, step: Callable[[], str]) -> Check:
    try:
        return Check(name, "passed", step())
    except GnnswapError as error:
        return Check(name, "failed", str(error))
