import pytest

from gnnswap.authoring.scanning import scan
from support.repositories import commit

FILES = {
    "src/nets/layers.py": """\
import torch_geometric as tg
from torch_geometric.nn import MessagePassing
class Mine(MessagePassing):
    def __init__(self, a, b): super(Mine, self).__init__()
def by_name(name): return eval(f"tg.nn.{name}")
""",
    "src/nets/model.py": """\
import torch_geometric.nn as gnn
from torch_geometric.nn import GATConv as Attention, GINConv
from .layers import Mine
def build(): return Attention(1, 2), gnn.SAGEConv(1, 2), Mine(1, 2)
def is_gin(layer: GINConv): return isinstance(layer, GINConv)
""",
    "src/train.py": "import numpy, no_such_package.part\nfrom nets.model import build\nopen('ran', 'w')\n",
    "old.py": "print 'two'\n",
    "env/pyvenv.cfg": "",
    "env/lib.py": "import not_the_repositorys\n",
}


def test_seams_and_missing_imports_are_found_without_running_anything(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = scan(tmp_path)
    assert {(c.seam, str(c.module.file.path), c.lines, c.module.import_root) for c in found.candidates} == {
        ("nets.model.Attention", "src/nets/model.py", (4,), "src"),
        ("torch_geometric.nn.SAGEConv", "src/nets/model.py", (4,), "src"),
        ("nets.model.Mine", "src/nets/model.py", (4,), "src"),
        ("torch_geometric.nn.GCNConv", "src/nets/layers.py", (5,), "src"),
    }
    assert [(m.modules, m.places) for m in found.missing] == [
        (("no_such_package.part",), ("src/train.py:1",))
    ]
    assert [problem.split()[0] for problem in found.problems] == ["old.py"]
    assert not (tmp_path / "ran").exists()


def test_an_address_is_fetched(cli, tmp_path):
    commit(tmp_path / "repo", {"net.py": "from torch_geometric.nn import GCNConv\nGCNConv(1, 2)\n"})
    result = cli("plugin", "scan", (tmp_path / "repo").as_uri(), "--vendor", tmp_path / "vendor")
    assert "net.GCNConv" in result.stdout
    assert "net.py:2" in result.stdout


@pytest.mark.parametrize(("source", "cause"), [("nowhere", "neither a folder"), (".", "no readable Python")])
def test_what_cannot_be_scanned_is_refused(cli, tmp_path, monkeypatch, source, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("plugin", "scan", source, status=2).stderr


def test_a_script_beside_its_modules_is_their_root_and_a_pooling_is_no_seam(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/util.py").write_text("")
    (tmp_path / "src/main.py").write_text(
        "import util, torch_geometric\nfrom torch_geometric.nn import GINConv\n"
        "def build(self): return GINConv(1), getattr(torch_geometric.nn, self.pool)\n"
    )
    assert [(c.seam, c.module.import_root) for c in scan(tmp_path).candidates] == [("main.GINConv", "src")]
