"""Stored models at work: `predict`, `load_predictor`, ensembles and `refit`."""
