"""Single large graphs for link prediction. Each link stands once, with its lower node first.

`links`, the one target, is the number of links: the labels are the links themselves.
"""

from collections.abc import Sequence

import numpy as np

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.planetoid import CORA_FILES, read_cora
from gnnswap.data.targets import DataFile, Target
from gnnswap.pointers import Pointer
from gnnswap.settings import Settings

_CHAMELEON = DataFile(
    "chameleon/chameleon.npz",
    "https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/"
    "a431395582e929d88271309716bea4fe24ce6318/data/chameleon.npz",
    "4c640bd2877fc4f9f101531e2f977bc16445a54e09a5cb01178df608e552f3fd",
)
_IMDB = DataFile(
    "imdb/movie_metadata.csv",
    "https://raw.githubusercontent.com/cynricfu/MAGNN/"
    "b8557f58ae04a7fe3e7a9fde64ea87c81b331efe/data/raw/IMDB/movie_metadata.csv",
    "74e4a9af314eea255147a6d48a5678ad7d0be3cb8ba3fdb819ef6edddb36e2ca",
)


def load_chameleon(targets: Sequence[str], settings: Settings) -> Dataset:
    with np.load(obtain(_CHAMELEON, settings)) as file:
        return network(file["node_features"], file["edges"])


def load_cora(targets: Sequence[str], settings: Settings) -> Dataset:
    return network(*read_cora(settings)[:2])


def load_imdb(targets: Sequence[str], settings: Settings) -> Dataset:
    """MAGNN's selection (Fu et al., 2020). People have no features here: theirs would betray their links."""
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer

    movies = pd.read_csv(obtain(_IMDB, settings)).dropna(subset=["actor_1_name", "director_name"])
    movies = movies[movies["genres"].str.contains("Action|Comedy|Drama")]
    words = CountVectorizer(min_df=2, dtype=np.float32).fit_transform(movies["plot_keywords"].fillna(""))
    labels, edges = ["movie"] * len(movies), []
    for kind, columns in (("director", ["director_name"]), ("actor", [f"actor_{n}_name" for n in (1, 2, 3)])):
        person, names = pd.factorize(movies[columns].to_numpy().ravel(), sort=True)
        movie = np.repeat(np.arange(len(movies)), len(columns))
        edges.append(np.column_stack([movie, len(labels) + person])[person >= 0])
        labels += [kind] * len(names)
    words.resize(len(labels), words.shape[1])
    return network(words.toarray(), np.vstack(edges), labels)


def network(features: np.ndarray, edges: np.ndarray, labels: Sequence[str] = ()) -> Dataset:
    """`labels` are the nodes' types."""
    links = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1), axis=0)
    return Dataset.from_graphs([Graph("network", links, labels, features)], {"links": [len(links)]})


def _info(name: str, summary: str, load: Pointer, source: str, *files: DataFile) -> DatasetInfo:
    return DatasetInfo(
        name, f"{summary}, for link prediction", load, (Target("links"),), 1, source, files, "network"
    )


DATASETS = (
    _info(
        "chameleon",
        "2,277 Wikipedia pages",
        load_chameleon,
        "yandex-research/heterophilous-graphs",
        _CHAMELEON,
    ),
    _info("cora", "2,708 papers and their citations", load_cora, "kimiyoung/planetoid", *CORA_FILES),
    _info("imdb", "4,278 movies, their directors and actors", load_imdb, "cynricfu/MAGNN", _IMDB),
)
