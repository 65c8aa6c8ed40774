"""From a request to result folders: planning, processes, training and the store."""
