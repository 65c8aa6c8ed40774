import pytest

ROW = {"error": 0.5, "epoch": 1}


@pytest.mark.parametrize(
    ("name", "calls", "logged"),
    [
        ("wandb", f"wandb.log({ROW}, step=1)", [ROW]),
        ("wandb", f"wandb.init(); wandb.watch(None); wandb.log(data={ROW}); wandb.finish()", [ROW]),
        ("wandb", f"with wandb.init() as run: run.log({ROW}); assert run.summary['error'] == 0.5", [ROW]),
        ("wandb", "wandb.init(); wandb.run.summary['a'] = 1; wandb.summary.b = 2", [{"a": 1}, {"b": 2}]),
        ("mlflow", "with mlflow.start_run(): mlflow.log_metric('a', 1, step=3)", [{"a": 1}]),
        ("mlflow", f"mlflow.log_param('a', 1); mlflow.log_metrics(metrics={ROW})", [ROW]),
        ("swanlab", f"swanlab.init(); swanlab.log({ROW})", [ROW]),
        ("neptune", "run = neptune.init_run(); run['a'] = 1; run['b'].append(2)", []),
    ],
)
def test_an_online_tracker_is_replaced_even_where_installed(repaired, tmp_path, name, calls, logged):
    (tmp_path / name).mkdir()
    (tmp_path / name / "__init__.py").write_text("raise SystemExit('the real one')")
    outcome = repaired(f"import {name}", calls)
    assert (outcome.acted, outcome.logged) == ([f"{name} offline"], logged)


def test_wandb_keeps_settings_and_refuses_what_needs_its_server(repaired):
    outcome = repaired("""
        import argparse, wandb
        run = wandb.init(config=argparse.Namespace(rate=0.1))
        wandb.config.update({"depth": 2}, allow_val_change=True)
        wandb.config.width = 3
        assert dict(run.config) == {"rate": 0.1, "depth": 2, "width": 3} and wandb.config.rate == 0.1
        with raises(AttributeError, match="sweep"):
            wandb.config.dropout
        for call in (wandb.agent, wandb.Api, wandb.restore, run.use_artifact):
            with raises(GnnswapError, match="server"):
                call("name")
    """)
    assert outcome.logged == []


def test_a_repositorys_own_file_with_a_trackers_name_is_left_alone(repaired, tmp_path):
    (tmp_path / "aim.py").write_text("TARGET = 3")
    assert repaired("import aim; assert aim.TARGET == 3").acted == []


def test_tensorboard_passes_on_each_number_once(repaired):
    outcome = repaired("""
        import tensorboardX
        from torch.utils.tensorboard.writer import SummaryWriter
        with SummaryWriter("logs") as writer:
            writer.add_scalar("a", torch.tensor(0.5), 1)
            writer.add_histogram("b", torch.ones(2))
        tensorboardX.SummaryWriter(logdir="logs").add_scalars("c", {"d": 2}, global_step=1)
    """)
    assert outcome.logged == [{"a": 0.5}, {"c": {"d": 2}}]
