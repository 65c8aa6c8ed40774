"""Finding a data file: the user's data folder first, then the cache, then a checksummed download."""

import hashlib
from importlib import metadata
from pathlib import Path

from gnnswap.data.targets import DataFile
from gnnswap.errors import InputError, Unavailable
from gnnswap.settings import Settings

_TIMEOUT_SECONDS = 15


def locate(file: DataFile, settings: Settings) -> Path | None:
    """Where the file lies on this machine, unchecked."""
    folders = [folder for folder in (settings.data, settings.cache) if folder]
    return next((folder / file.path for folder in folders if (folder / file.path).is_file()), None)


def obtain(file: DataFile, settings: Settings) -> Path:
    """The file's path, once its checksum has been checked."""
    path = locate(file, settings)
    if path is None:
        return _download(file, settings)
    if file.sha256 and (found := sha256(path)) != file.sha256:
        raise InputError(
            f"{path} is not the pinned file: its sha256 is {found}, not {file.sha256}.\n"
            f"Remove it, or replace it with {file.url or file.origin}."
        )
    return path


def how_to_get(file: DataFile) -> str:
    return f"Get it from {file.url or file.origin} and save it as $GNNSWAP_DATA/{file.path}."


def packaged(distribution: str, path: str) -> Path:
    """A data file that ships inside an installed package."""
    return Path(str(metadata.distribution(distribution).locate_file(path)))


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _download(file: DataFile, settings: Settings) -> Path:
    if not (file.url and file.sha256):
        raise Unavailable(f"{file.path} is missing, and has no pinned download.\n{how_to_get(file)}")
    if settings.offline:
        raise Unavailable(f"{file.path} is missing, and downloads are off (offline).\n{how_to_get(file)}")
    import pooch  # slow to import, and `list` needs this module

    path = settings.cache / file.path
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(file.url, file.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        raise Unavailable(f"Could not download {file.path}: {error}\n{how_to_get(file)}") from error
    return path
