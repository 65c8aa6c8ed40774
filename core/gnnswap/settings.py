"""Where this machine keeps checkouts and data, and whether it may use the network."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    vendor: Path
    data: Path | None
    """Searched before any download, and never written to."""
    cache: Path
    """Downloads and computed data sets."""
    offline: bool

    @classmethod
    def from_environment(
        cls, vendor: Path | None = None, data: Path | None = None, offline: bool = False
    ) -> "Settings":
        """Arguments win over `GNNSWAP_*` variables. Paths are absolute, as runs change directory."""
        env = os.environ
        folder = data or env.get("GNNSWAP_DATA")
        user_cache = Path(env.get("XDG_CACHE_HOME") or "~/.cache")
        return cls(
            vendor=_absolute(vendor or env.get("GNNSWAP_VENDOR") or "vendor"),
            data=_absolute(folder) if folder else None,
            cache=_absolute(env.get("GNNSWAP_CACHE") or user_cache / "gnnswap"),
            offline=offline or env.get("GNNSWAP_OFFLINE", "").lower() not in ("", "0", "false", "no"),
        )


def _absolute(path: Path | str) -> Path:
    return Path(path).expanduser().resolve()
