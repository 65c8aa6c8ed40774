from gnnswap import hookimpl


@hookimpl
def register_datasets() -> tuple[()]:
    return ()
