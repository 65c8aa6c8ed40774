"""From run specs to stored records: the engine, worker processes and clusters."""
