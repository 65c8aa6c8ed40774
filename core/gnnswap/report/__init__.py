"""From stored results to tables, verdicts and figures. Nothing here imports torch."""
