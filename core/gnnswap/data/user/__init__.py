"""Users' own files of graphs. Only reading a `.pt` file imports torch."""
