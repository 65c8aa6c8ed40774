"""Small git repositories to stand for upstreams."""

import subprocess


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(folder, files):
    """Write `files`, making the repository if need be, and give the new commit."""
    folder.mkdir(exist_ok=True)
    git(folder, "init")
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "change")
    return git(folder, "rev-parse", "HEAD")
