"""Generated files for `commands.py`. No default of gnnswap was chosen on them."""

import random
from pathlib import Path

from pyg_runs import write_graphs
from rdkit import Chem

import gnnswap


def write_dags(path: Path, count: int, nodes: int, labels: int) -> Path:
    """Random DAGs of about `nodes` nodes. A graph's label is the weight of its heaviest path."""
    rng = random.Random(count)

    def graph() -> dict:
        kinds = rng.choices(range(labels), k=rng.randint(nodes // 2, nodes * 3 // 2))
        edges = sorted({(rng.randrange(end), end) for end in range(1, len(kinds)) for _ in range(2)})
        heaviest = [0] * len(kinds)
        for start, end in edges:
            heaviest[end] = max(heaviest[end], heaviest[start] + kinds[start] % 8 + 1)
        return {"nodes": [f"op{kind}" for kind in kinds], "edges": edges, "y": max(heaviest)}

    return write_graphs(path, (graph() for _ in range(count)))


def write_smiles(path: Path, count: int) -> Path:
    """Random spellings of Lipophilicity's molecules. Neither program keeps a cache of them."""
    molecules = [Chem.MolFromSmiles(text) for text in gnnswap.load_dataset("lipophilicity").columns["smiles"]]
    spelt = (Chem.MolToRandomSmilesVect(molecules[n % len(molecules)], 1, n + 1)[0] for n in range(count))
    path.write_text("\n".join(["smiles", *spelt, ""]))
    return path
