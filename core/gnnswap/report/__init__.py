"""An analysis as sentences, tables and figures. Nothing here imports torch."""
