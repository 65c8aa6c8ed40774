"""What gnnswap asks of git. Importing this fails where git is not installed."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git import Git, GitCommandError

from gnnswap.errors import InputError, Unavailable
from gnnswap.plugins.info import Upstream
from gnnswap.settings import Settings

_ANSWER_SECONDS = 15
# Set inside git hooks, these would point every command at the user's own repository.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def fetch(upstream: Upstream, path: Path) -> None:
    print(f"Fetching {upstream.url} at {upstream.commit[:12]}", file=sys.stderr)
    partial = path.with_name(f".{path.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    git = Git(partial)
    try:
        git.init("--template=")
        (partial / ".git/info").mkdir(exist_ok=True)  # git 2.34 does not make it for a sparse checkout
        git.config("core.autocrlf", "false")
        try:
            remote_head(git, upstream.url)  # fails quickly where there is no route
            _fetch_commit(git, upstream)
        except GitCommandError as error:
            raise Unavailable(
                f"Cannot fetch {upstream.url}: {git_reason(error)}\n"
                "With a local mirror of it, run:\n"
                f"  git config --global url.file:///path/to/mirror.insteadOf {shlex.quote(upstream.url)}\n"
                "Or use --plugin pyg, which needs no network."
            ) from error
        try:
            git.checkout("--detach", upstream.commit)
        except GitCommandError as error:
            raise InputError(
                f"Cannot check out {upstream.commit} of {upstream.url}: {git_reason(error)}"
            ) from error
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _fetch_commit(git: Git, upstream: Upstream) -> None:
    git.remote("add", "--", "origin", upstream.url)
    narrowing = []
    if upstream.folders:
        git.sparse_checkout("init", "--cone")  # before git 2.35, `set` takes this option for a folder
        git.sparse_checkout("set", "--", *upstream.folders)
        narrowing = ["--filter=blob:none"]
        # A local mirror is served by git itself, which filters only when told to.
        if str(git.ls_remote("--get-url", "origin")).startswith("file://"):
            git.config("remote.origin.uploadpack", "git -c uploadpack.allowFilter=true upload-pack")
    try:
        git.fetch("--depth=1", *narrowing, "origin", upstream.commit)
    except GitCommandError:  # not every server hands out a commit by its id
        git.fetch("--tags", *narrowing, "origin")


def check(upstream: Upstream, path: Path) -> None:
    remedy = (
        f"Move your changes elsewhere, then remove it to fetch it afresh:\n  rm -rf {shlex.quote(str(path))}"
    )
    git = Git(path)
    git.set_persistent_git_options(git_dir=".git")  # or a damaged checkout would pass for an enclosing one
    try:
        head = git.rev_parse("HEAD")
        changes = git.status("--porcelain", "--ignored", "--untracked-files=normal").splitlines()
    except GitCommandError as error:
        raise InputError(f"{path} is not a usable checkout: {git_reason(error)}\n{remedy}") from error
    if head != upstream.commit:
        raise InputError(f"{path} is at {head[:12]}, not at the pinned {upstream.commit[:12]}.\n{remedy}")
    if changes:
        raise InputError(f"{path} is modified ({', '.join(line[3:] for line in changes[:3])}).\n{remedy}")


def remote_head(git: Git, url: str) -> str:
    return str(git.ls_remote("--", url, "HEAD", kill_after_timeout=_ANSWER_SECONDS)).partition("\t")[0]


def git_reason(error: GitCommandError) -> str:
    return error.stderr.strip().removeprefix("stderr: '").removesuffix("'").partition("\n")[0]


@contextmanager
def git_environment(settings: Settings) -> Iterator[None]:
    before = dict(os.environ)
    for name in _REDIRECTING:
        os.environ.pop(name, None)
    os.environ.update(
        GIT_TERMINAL_PROMPT="0",
        GIT_OPTIONAL_LOCKS="0",  # `status` would otherwise rewrite the index
        GIT_HTTP_LOW_SPEED_LIMIT="1",
        GIT_HTTP_LOW_SPEED_TIME="60",
    )
    if settings.offline:
        os.environ["GIT_ALLOW_PROTOCOL"] = "file"
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
