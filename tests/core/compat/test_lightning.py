import pytest

CPU = "the CPU in place of a GPU"
MODEL = """
    import functools, pytorch_lightning as pl
    Trainer = functools.partial(
        pl.Trainer, max_epochs=2, logger=False, enable_progress_bar=False, enable_model_summary=False
    )
    loader = lambda *values: torch.utils.data.DataLoader(torch.tensor(values))
    seen = []
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(()))
        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0)
        def training_step(self, batch, position):
            return self.weight * batch.sum()
        def validation_step(self, batch, position, dataloader_idx=0):
            return batch.item()
        test_step = validation_step
"""


@pytest.mark.parametrize(
    ("options", "check", "acted"),
    [
        ("gpus=1", "num_devices == 1", ["Trainer(gpus=)", CPU]),
        ("gpus=0", "num_devices == 1", ["Trainer(gpus=)"]),
        ("gpus=[1], accelerator='ddp'", "num_devices == 1", ["Trainer(gpus=)", CPU]),
        ("devices=[0]", "num_devices == 1", [CPU]),
        (
            "accelerator='gpu', precision=16",
            "precision == '32-true'",
            [CPU, "single precision in place of mixed"],
        ),
        ("strategy=None", "num_devices == 1", ["Trainer(strategy=None)"]),
        ("accelerator='cpu', devices='2'", "num_devices == 2", []),
        ("checkpoint_callback=False", "checkpoint_callback is None", ["Trainer(checkpoint_callback=)"]),
        (
            "checkpoint_callback=pl.callbacks.ModelCheckpoint(monitor='loss')",
            "checkpoint_callback.monitor == 'loss'",
            ["Trainer(checkpoint_callback=)"],
        ),
        ("weights_summary='full'", "max_epochs == 2", ["Trainer(weights_summary=)"]),
    ],
)
def test_options_of_the_trainer(repaired, options, check, acted):
    assert repaired(MODEL, f"assert Trainer({options}).{check}").acted == acted


def test_what_has_no_faithful_repair_stops_the_run(repaired):
    outcome = repaired(
        MODEL,
        """
        for options, cause in [
            ({"resume_from_checkpoint": "last.ckpt"}, "resume_from_checkpoint"),
            ({"automatic_optimization": False}, "automatic_optimization"),
            ({"gpus": 4}, "4 GPUs"),
            ({"accelerator": "gpu", "devices": "0,1"}, "2 GPUs"),
        ]:
            with raises(GnnswapError, match=cause):
                Trainer(**options)
        Model.training_step_end = lambda self, loss: 2 * loss
        with raises(GnnswapError, match="training_step_end"):
            Trainer(gpus=0).fit(Model(), loader(1.0))
        """,
    )
    assert CPU not in outcome.acted


def test_epoch_ends_get_the_outputs_of_their_epoch(repaired):
    outcome = repaired(
        MODEL,
        """
        class Old(Model):
            def training_epoch_end(self, outputs):
                seen.append([each["loss"].item() for each in outputs])
            def validation_epoch_end(self, outputs):
                seen.append(outputs)
            test_epoch_end = validation_epoch_end
        trainer, model = Trainer(num_sanity_val_steps=1), Old()
        trainer.fit(model, loader(1.0, 2.0), loader(3, 4))
        trainer.test(model, [loader(5), loader(6, 7)], verbose=False)
        assert seen == [[3], [3, 4], [1, 2], [3, 4], [1, 2], [[5], [6, 7]]], seen
        """,
    )
    assert outcome.acted == [
        f"LightningModule.{stage}_epoch_end" for stage in ("validation", "training", "test")
    ]


def test_epoch_ends_are_inherited_and_run_before_callbacks(repaired):
    outcome = repaired(
        MODEL,
        """
        class Scoring:
            def validation_epoch_end(self, outputs):
                self.log("total", float(sum(outputs)))
        class Child(Scoring, Model):
            def validation_step(self, batch, position):
                return 10 * super().validation_step(batch, position)
            def validation_epoch_end(self, outputs):
                super().validation_epoch_end(outputs)
        class Reader(pl.Callback):
            def on_validation_epoch_end(self, trainer, module):
                seen.append(trainer.callback_metrics["total"].item())
        assert Trainer(callbacks=[Reader()]).validate(Child(), loader(1, 2), verbose=False) == [{"total": 30}]
        assert seen == [30]
        """,
    )
    assert (outcome.acted, outcome.logged) == (["LightningModule.validation_epoch_end"], [{"total": 30}])


@pytest.mark.parametrize(
    ("logger", "acted"),
    [
        ("True", []),
        ("pl.loggers.TensorBoardLogger('logs')", ["tensorboardX", "tensorboardX.summary"]),
        ("pl.loggers.WandbLogger()", ["wandb offline"]),
        ("pl.loggers.MLFlowLogger()", ["mlflow offline"]),
    ],
)
def test_current_code_passes_on_its_numbers(repaired, logger, acted):
    outcome = repaired(
        MODEL,
        f"""
        class Current(Model):
            def __init__(self, size=1):
                super().__init__()
                self.save_hyperparameters()
            def validation_step(self, batch, position):
                self.log("error", batch.sum())
        Trainer(logger={logger}).fit(Current(), loader(1.0), loader(1.0, 2.0))
        """,
    )
    assert (outcome.acted, outcome.logged[-1]) == (acted, {"error": 1.5})


def test_a_checkpoint_with_the_scripts_arguments_loads(repaired):
    outcome = repaired(
        MODEL,
        """
        import argparse
        class Tuned(Model):
            def __init__(self, args):
                super().__init__()
                self.save_hyperparameters("args")
        trainer = Trainer()
        trainer.fit(Tuned(argparse.Namespace(scale=np.float32(2))), loader(1.0))
        assert Tuned.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).hparams.args.scale == 2
        """,
    )
    assert outcome.acted == ["torch.load of plain data"]


def test_a_trainer_made_by_hydra(repaired):
    outcome = repaired("""
        from hydra.utils import instantiate
        assert instantiate({"_target_": "pytorch_lightning.Trainer", "gpus": [0]}).num_devices == 1
    """)
    assert outcome.acted == ["Trainer(gpus=)", CPU]


def test_a_trainer_made_from_argparse(repaired):
    outcome = repaired("""
        import argparse, pytorch_lightning as pl
        from pytorch_lightning.loggers import LightningLoggerBase
        parser = pl.Trainer.add_argparse_args(argparse.ArgumentParser())
        parser.add_argument("--width", default=3)
        trainer = pl.Trainer.from_argparse_args(parser.parse_args(["--max_epochs", "7"]), logger=False)
        assert trainer.max_epochs == 7 and LightningLoggerBase is pl.loggers.Logger
    """)
    assert "Trainer.from_argparse_args" in outcome.acted
