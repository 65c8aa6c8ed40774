"""A sweep changes nothing, and its script cannot tell."""

from pathlib import Path

import pytest

FIT = "\nfit(pyg.GCNConv(5, 1))"


def contents(folder):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_random_file_operations_give_what_they_would_give_for_real(swap):
    for name in ("a/x", "a/b/y", "x"):
        Path("tree", name).parent.mkdir(parents=True, exist_ok=True)
        Path("tree", name).write_text(name)
    before = contents("tree")
    records = swap(
        """
        import glob, os, shutil, tempfile
        from pathlib import Path
        fit(pyg.GCNConv(5, 1))
        def write(mode):
            def operation(p, q):
                with open(p, mode) as file:
                    file.write(q.name)
            return operation
        operations = [
            write("w"), write("a"), write("x"), write("r+"), os.replace, os.rename, shutil.copyfile,
            lambda p, q: p.read_text(), lambda p, q: p.mkdir(), lambda p, q: p.touch(),
            lambda p, q: p.mkdir(parents=True, exist_ok=True),
            lambda p, q: p.unlink(), lambda p, q: p.rmdir(), lambda p, q: shutil.rmtree(p),
            lambda p, q: sorted(os.listdir(p)), lambda p, q: (p.is_file(), p.is_dir()),
        ]
        def attempt(operation, root, names):
            try:
                result = operation(*(root / name for name in names))
            except OSError:
                result = "refused"
            state = {str(p.relative_to(root)): p.is_file() and p.read_text() for p in root.rglob("*")}
            return None if isinstance(result, Path) else result, state
        real, wrong = Path(shutil.copytree("tree", tempfile.mkdtemp() + "/tree")), []
        for step in range(400):
            operation = random.choice(operations)
            names = random.sample(["a", "x", "a/x", "a/b", "a/b/y", "c", "c/x"], 2)
            if not wrong and attempt(operation, Path("tree"), names) != attempt(operation, real, names):
                wrong = [step, operations.index(operation), names]
        tell(wrong=wrong)
        """,
        options=("--seeds", "0-3"),
    )
    assert [record["facts"]["wrong"] for record in records] == [[]] * 4
    assert contents("tree") == before


@pytest.mark.parametrize(
    "writing",
    [
        "torch.save(X, 'own/file.npy')",
        "np.save('own/file.npy', X)",
        "np.savetxt('own/file.npy', X)",
        "import pandas; pandas.DataFrame(X).to_csv('own/file.npy')",
        "import logging; logging.FileHandler('own/file.npy', 'w').stream.write('new')",
        "import tarfile; tarfile.open('own/file.npy', 'w').close()",
        "import sqlite3; os.remove('own/file.npy')\n"
        "sqlite3.connect('own/file.npy').execute('create table t(a)')",
        "os.chdir('own'); open('file.npy', 'w').write('new'); os.chdir('..')",
        "os.makedirs('a/b'); os.chdir('a/b')\n"
        "open('../../own/file.npy', 'w').write('new'); os.chdir('../..')",
        "open('link/file.npy', 'w').write('new')",
        "os.system('echo new > own/file.npy')",
        "os.system('rm -rf own'); os.system('mkdir -p own'); os.system('cp *.py own/file.npy')",
        "import subprocess; subprocess.run(['cp', 'train.py', 'own/file.npy'], check=True)",
    ],
)
def test_a_run_sees_what_it_wrote_and_the_users_file_is_untouched(swap, writing):
    Path("own").mkdir()
    Path("link").symlink_to("own")
    Path("own/file.npy").write_text("mine")
    (record,) = swap(f"import os{FIT}\n{writing}\ntell(seen=open('own/file.npy', 'rb').read() != b'mine')")
    assert record["facts"]["seen"]
    assert contents("own") == {"own/file.npy": b"mine"}
    assert Path(record["path"], "files/own/file.npy").read_bytes() != b"mine"


@pytest.mark.parametrize(
    "writing", ["os.system('cd . && rm best.pt')", "import io; io.FileIO('best.pt', 'w')"]
)
def test_a_change_that_cannot_be_redirected_is_refused(swap, writing):
    Path("best.pt").write_text("mine")
    assert "real file" in swap(f"import os\n{writing}{FIT}", status=1)[0]["error"]
    assert Path("best.pt").read_text() == "mine"


def test_no_run_sees_anothers_files_or_results(swap):
    Path("scores.txt").write_text("mae 9.5\n")
    records = swap(
        f"""import glob, os{FIT}
tell(seen=glob.glob("**/*.pt", recursive=True))
torch.save(X, "best.pt")
open("scores.txt", "a").write("rmse 0.5")""",
        options=("--seeds", "0-1"),
    )
    assert [record["facts"]["seen"] for record in records] == [[], []]
    assert Path(records[1]["path"], "files/scores.txt").read_text() == "rmse 0.5"


DATASET = """
import os
class Graphs(torch_geometric.data.InMemoryDataset):
    raw_file_names, processed_file_names = ["raw.txt"], ["graphs.pt"]
    def download(self):
        made.append("download")
        open(self.raw_paths[0], "w").write("1")
    def process(self):
        made.append("process")
        torch.save(torch_geometric.data.Data(X * float(open("scale.txt").read())), self.processed_paths[0])
made = []
x = torch.load(Graphs("data").processed_paths[0]).x
if not os.path.exists("own.npy"):
    made.append("cache")
    np.save("own.npy", np.ones(1))
order = torch.randperm(8)
if not os.path.exists("split.pt"):
    made.append("split")
    torch.save(order, "split.pt")
tell(made=made, scale=round((x.sum() / X.sum()).item()))
"""


def test_data_is_made_once_and_again_when_its_inputs_change(swap):
    Path("scale.txt").write_text("2")
    first, second = swap(DATASET + FIT, "sage", "gin")
    assert first["facts"] == {"made": ["download", "process", "cache", "split"], "scale": 2}
    assert second["facts"] == {"made": ["split"], "scale": 2}
    assert not Path("data").exists()
    Path("scale.txt").write_text("30")
    assert swap(DATASET + FIT, "gin")[0]["facts"] == {"made": ["process", "cache", "split"], "scale": 30}
