"""The options, under the names and with the defaults of the upstream's `train_predictor.py`."""

from gnnswap import Option, TrainSize

_ACTIVATIONS = ("ReLU", "LeakyReLU", "ELU", "GELU", "SiLU", "Tanh")

MODEL_OPTIONS = (
    Option("gnn_dim", 32, "width of the graph layers", minimum=2, maximum=4096),
    Option("num_layers", 4, "graph layers", minimum=1, maximum=64),
    Option("aggr_method", "mean", "how nodes are pooled", ("mean", "sum", "max")),
    Option("gnn_activ", "ReLU", "activation after each graph layer", _ACTIVATIONS),
    Option("reg_activ", "ReLU", "activation before the output", _ACTIVATIONS),
)
OPTIONS = (
    TrainSize(help="training graphs: a count, or a fraction of the 90% that are not held out"),
    Option("epochs", 200, "passes over the training set", minimum=1),
    Option("batch_size", 128, "graphs in a training step, which the rank loss ranks together", minimum=2),
    # Above 1e-2 short trials still do well, but full runs often collapse to a constant.
    Option("lr", 1e-4, "AdamW's learning rate", minimum=0, search="3e-4..1e-2"),
    Option("weight_decay", 1e-5, "AdamW's weight decay", minimum=0),
    Option("corr_lambda", 1.0, "weight of the hop-level rank loss beside the MSE", minimum=0),
    Option("norm", 1, "the vector norm that the rank loss ranks", (1, 2)),
    *MODEL_OPTIONS,
)
