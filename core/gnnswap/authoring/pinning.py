"""From a folder or an address to a repository at one commit."""

import dataclasses
import re
from pathlib import Path

from git import Git, GitCommandError

from gnnswap.errors import InputError, Unavailable
from gnnswap.plugins.git_commands import git_environment, git_reason, remote_head
from gnnswap.plugins.info import Upstream
from gnnswap.settings import Settings


def pin(source: str, commit: str | None, folders: tuple[str, ...], settings: Settings) -> Upstream:
    """At `commit`, else at the repository's HEAD."""
    with git_environment(settings):
        if Path(source).is_dir():
            return dataclasses.replace(_pin_folder(source, commit), folders=folders)
        if not re.match(r"\w+://|[\w.-]+@[\w.-]+:", source):
            raise InputError(f"{source} is neither a folder nor the address of a git repository.")
        try:
            head = commit or remote_head(Git(), source)
        except GitCommandError as error:
            raise Unavailable(
                f"Cannot reach {source}: {git_reason(error)}\nClone it, and name the folder."
            ) from error
    return Upstream(source, head, folders=folders)


def _pin_folder(folder: str, commit: str | None) -> Upstream:
    git = Git(folder)
    try:
        revision = f"{commit or 'HEAD'}^{{commit}}"
        return Upstream(
            git.rev_parse("--show-toplevel"), git.rev_parse("--verify", "--end-of-options", revision)
        )
    except GitCommandError as error:
        raise InputError(
            f"{folder} has no commit to pin: {git_reason(error)}\n"
            "Commit its code with git, or use `gnnswap exec`, which needs no commit."
        ) from error
