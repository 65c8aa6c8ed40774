"""Pickles whose arrays are mapped from the file, so that processes share them and read only what they use.

joblib's mapping gives `np.memmap` objects, which are slow to slice and would reach plugins. These are plain
arrays. The file holds a header with each part's length, the pickle, and then the arrays.
"""

import mmap
import pickle
from typing import IO, Any

_ALIGNMENT = 64


def dump(value: object, stream: IO[bytes]) -> None:
    arrays: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, 5, buffer_callback=arrays.append)
    parts = [memoryview(pickled), *(array.raw() for array in arrays)]
    pickle.dump([part.nbytes for part in parts], stream)
    for part in parts:
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
        stream.write(part)


def load(stream: IO[bytes]) -> Any:
    """A write to one of the arrays changes neither the file nor what another `load` gave."""
    lengths = pickle.load(stream)
    whole = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
    parts, end = [], stream.tell()
    for length in lengths:
        start = end + -end % _ALIGNMENT
        parts.append(whole[start : (end := start + length)])
    return pickle.loads(parts[0], buffers=parts[1:])
