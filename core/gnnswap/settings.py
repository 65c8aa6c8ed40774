"""Where this machine keeps checkouts and data, whether it may use the network, and how often runs save."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import InputError

_SAVE_SECONDS = 120.0


@dataclass(frozen=True)
class Settings:
    vendor: Path
    data: Path | None
    """Searched before any download, and never written to."""
    cache: Path
    """Downloads and computed data sets."""
    offline: bool
    save_seconds: float = _SAVE_SECONDS
    """How long a run trains between two saves of its state."""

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
            save_seconds=_seconds(env.get("GNNSWAP_SAVE_SECONDS") or str(_SAVE_SECONDS)),
        )


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise InputError(
        f"GNNSWAP_SAVE_SECONDS must be a number of seconds, or inf to save nothing, not {text!r}."
    )


def _absolute(path: Path | str) -> Path:
    return Path(path).expanduser().resolve()
