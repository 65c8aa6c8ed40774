"""Fetches every upstream offline. Fails if git has a local mirror of one that then cannot be fetched.

Without this, a broken fetch would only make the upstream's tests skip, and CI would pass.
"""

import sys

from git import Git

from gnnswap import Settings, Unavailable, ensure_checkout
from gnnswap.plugins.registry import Registry


def main(plugin_files: list[str]) -> int:
    failed = False
    for upstream in filter(None, (host.info.upstream for host in Registry(plugin_files).hosts)):
        try:
            ensure_checkout(upstream, Settings.from_environment(offline=True))
        except Unavailable as error:
            mirrored = str(Git().ls_remote("--get-url", upstream.url)).startswith(("file://", "/"))
            print(error if mirrored else f"No mirror of {upstream.url}: its tests will skip.")
            failed |= mirrored
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
