"""Pinned checkouts: fetched once, complete or absent, and never written to."""

import re
import shutil
from pathlib import Path

from filelock import FileLock

from gnnswap.errors import Unavailable
from gnnswap.plugins.info import Upstream
from gnnswap.settings import Settings


def checkout_path(upstream: Upstream, settings: Settings) -> Path:
    parts = [re.sub(r"\W", "_", folder) for folder in upstream.folders]
    return settings.vendor / "-".join([upstream.name, upstream.commit[:12], *parts])


def ensure_checkout(upstream: Upstream, settings: Settings) -> Path:
    """The checkout, fetched if it is absent, and refused if it is not exactly the pinned commit."""
    if not shutil.which("git"):
        raise Unavailable(
            f"{upstream.name} is fetched with git. Install git, or use --plugin pyg, which needs none."
        )
    from gnnswap.plugins.git_commands import check, fetch, git_environment

    path = checkout_path(upstream, settings)
    with git_environment(settings):
        if not path.exists():
            settings.vendor.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{path.name}.lock")):
                if not path.exists():
                    fetch(upstream, path)
        check(upstream, path)
    return path
