"""Small graph files, and reading them as `--dataset` does."""

import json

from gnnswap.data.info import FileOptions
from gnnswap.data.sets.nb201 import OPERATIONS, arch_string
from gnnswap.data.user.describe import describe_file


def arch(number):
    return arch_string([OPERATIONS[number // 5**place % 5] for place in range(6)])


def chain(length, **keys):
    return {"nodes": ["a"] * length, "edges": [[node, node + 1] for node in range(length - 1)], **keys}


def write(path, content):
    """Bytes, text, or a list of JSON records."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load(path, target=None, **options):
    info = describe_file(path, FileOptions(**options))
    return info.load([target or info.targets[0].name], None)
