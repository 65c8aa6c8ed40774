"""How far graph size is mixed up with family or kernel: `python runs/study/size_and_group.py`."""

import numpy as np
import pandas as pd

import gnnswap

for name, column in (("nnmeter", "family"), ("hlsyn", "kernel")):
    graphs = gnnswap.load_dataset(name)
    sizes = pd.Series(np.log(graphs.node_counts))
    explained = sizes.groupby(graphs.columns[column]).transform("mean").var() / sizes.var()
    print(f"{name}: the {column} explains {explained:.1%} of the variance of the log node count")
