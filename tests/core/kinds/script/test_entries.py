"""The ways in which a repository starts its training."""

import json
from pathlib import Path

import pytest

PLAIN = "fit(pyg.GCNConv(5, 1))"


def test_a_module_of_a_package(swap):
    Path("net").mkdir()
    Path("net/width.py").write_text("WIDTH = 1")
    Path("net/run.py").write_text("from train import *\nfrom .width import WIDTH\nfit(pyg.GCNConv(5, WIDTH))")
    (record,) = swap("", entry=("python", "-m", "net.run"))
    assert (record["dataset"], record["metrics"]) == ("net.run", swap(PLAIN)[0]["metrics"])
    assert "no module net.gone" in swap("", entry=("-m", "net.gone"), status=2)


def test_a_notebook_is_its_code_alone(swap):
    def notebook(*sources, count=1):
        cells = [{"cell_type": "code", "source": [source], "execution_count": count} for source in sources]
        Path("demo.ipynb").write_text(
            json.dumps({"cells": [{"cell_type": "markdown", "source": "a b"}, *cells]})
        )

    cells = (
        "%matplotlib inline\n!pip install nothing\nfrom train import *",
        f"%%time\nscore = {PLAIN}",
        "{'mae': score}",
    )
    notebook(*cells)
    (record,) = swap("", entry=["demo.ipynb"], target=None, metric=None)
    assert record["metrics"]["mae"] == pytest.approx(swap(PLAIN)[0]["metrics"]["loss"])
    notebook(*cells, count=2)
    assert "already done" in swap("", entry=["demo.ipynb"], target=None, metric=None)[0]["stderr"]
    notebook("%%bash\nls")
    assert "%%bash" in swap("", entry=["demo.ipynb"], status=2)


@pytest.mark.parametrize(
    "start",
    [
        "mp.spawn(work)",
        "mp.start_processes(work, start_method='fork')",
        "with mp.get_context('fork').Pool(1) as pool: pool.map(work, [0])",
        "work(0) if sys.argv[1:] else subprocess.run([sys.executable, 'train.py', 'child'], check=True)",
    ],
)
def test_training_in_another_process(swap, start):
    body = f"""
        import subprocess, torch.multiprocessing as mp
        def work(rank):
            fit(conv := pyg.GCNConv(5, 1))
            tell(new=any(isinstance(part, pyg.SAGEConv) for part in conv.modules()))
            torch.save(X, "best.pt")
        if __name__ == "__main__":
            {start}
        """
    (record,) = swap(body, target=None if "fork'" in start else "GCNConv")
    assert (record["facts"]["new"], record["swap"]["replaced"]) == (True, 1)
    assert not Path("best.pt").exists()


def test_hydra_and_lightning(swap):
    Path("config.yaml").write_text("steps: ${oc.decode:${oc.env:STEPS,2}}\nhydra: {job: {chdir: true}}")
    (record,) = swap(
        """
        import hydra, pytorch_lightning as pl
        class Net(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.conv = pyg.GCNConv(5, 1)
            def training_step(self, batch, position):
                return self.conv(X, EDGES).square().mean()
            def test_step(self, batch, position):
                self.log("test/mae", 0.25)
            def configure_optimizers(self):
                return torch.optim.Adam(self.parameters())
        @hydra.main(".", "config", None)
        def main(config):
            trainer = pl.Trainer(max_epochs=config.steps, gpus=1, logger=pl.loggers.WandbLogger())
            trainer.fit(Net(), [X])
            trainer.test(dataloaders=[X], ckpt_path="best", verbose=False)
        main()
        """,
        target=None,
        metric=None,
    )
    assert record["metrics"] == {"test_mae": 0.25}
    assert "STEPS" in record["training"]["variables"]
    assert {"Trainer(gpus=)", "wandb offline"} <= set(record["training"]["repairs"])
    assert not Path("outputs").exists()


def test_the_repositorys_own_package_needs_no_installing(swap):
    for name, text in {
        "setup.py": "",
        "net/__init__.py": "",
        "bin/go.py": f"import net\nfrom train import *\n{PLAIN}",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert "net from the repository's root" in swap("", entry=["bin/go.py"])[0]["training"]["repairs"]


def test_every_missing_package_is_named_at_once(swap):
    Path("helper.py").write_text("import second_one\ntry:\n    import optional_one\nexcept ImportError: pass")
    error = swap("import torch_scatter, wandb, first_one.part, helper", target=None, status=1)
    assert "pip install first-one second-one\n" in error + "\n"


def test_a_failure_shows_the_scripts_own_frames(swap):
    Path("helper.py").write_text("import torch\ndef read():\n    return torch.load('gone.pt')")
    first, second = swap("import helper\nhelper.read()", "sage", "gin", status=1)
    assert "helper.py:3: return torch.load('gone.pt')" in first["error"]
    assert "Prepare the data" in first["error"] and "serialization.py" not in first["error"]
    assert "Not run" in second["error"]


def test_a_foreign_pickle_is_loaded_only_if_trusted(swap):
    import fractions

    import torch

    torch.save(fractions.Fraction(1, 3), "third.pt")
    body = f"torch.load('third.pt'); {PLAIN}"
    assert "fractions.Fraction" in swap(body, status=1)[0]["error"]
    assert "torch.load of any object" in swap(body, options=["--trust-pickles"])[0]["training"]["repairs"]
