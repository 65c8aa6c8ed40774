"""From records to tasks, statistics and verdicts. It reads no file and does not import torch."""
