"""A plugin's model inside a worker: building, training, scoring and storing it."""
