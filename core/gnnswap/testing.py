"""For a plugin's own tests. It needs pytest."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from gnnswap.checks.conformance import check
from gnnswap.errors import Unavailable
from gnnswap.options import Value
from gnnswap.settings import Settings

__all__ = ["check_plugin"]


def check_plugin(
    plugin: str | Path,
    *,
    dataset: str | Path | None = None,
    layers: Sequence[str] = (),
    options: Mapping[str, Value] | None = None,
) -> None:
    """Run `gnnswap plugin check` on a plugin's name or file, and fail the test with each check that fails.

    `layers` narrows the audit, and `options` are as for `--set`. The test is skipped, with the reason, if
    the checkout or the data cannot be had on this machine.
    """
    settings = Settings.from_environment()
    try:
        checks = list(check(str(plugin), str(dataset) if dataset else None, layers, options or {}, settings))
    except Unavailable as error:
        pytest.skip(str(error))
    if failures := [f"{each.name}: {each.detail}" for each in checks if each.status == "failed"]:
        pytest.fail("\n".join(failures), pytrace=False)
