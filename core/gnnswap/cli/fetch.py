"""`gnnswap fetch`"""

from functools import partial

import click

from gnnswap.cli import parameters
from gnnswap.data.files import obtain
from gnnswap.errors import GnnswapError, InputError
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.settings import Settings
from gnnswap.terminal import note


@click.command()
@parameters.plugins_option
@click.option("--dataset", "datasets", multiple=True, metavar="NAME", help="A data set's files. Repeats.")
@parameters.with_settings
def fetch(plugins: tuple[str, ...], datasets: tuple[str, ...], settings: Settings) -> None:
    """Fetch checkouts and data files, so that later runs need no network.

    A plugin brings its checkout and the files of its default data set. With no option, every plugin does.
    """
    registry = Registry(name for name in plugins if is_file(name))
    hosts = registry.select(plugins) if plugins or datasets else registry.hosts
    wanted = map(registry.dataset, datasets)
    files = [file for info in wanted for target in info.targets for file in (*info.files, *target.files)]
    for host in hosts:
        info = registry.dataset(host.info.default_dataset)
        target = host.info.preset(info).target or info.targets[0].name
        files += [*info.files, *info.target(target).files]
    upstreams = dict.fromkeys(host.info.upstream for host in hosts if host.info.upstream)
    steps = [
        *(partial(ensure_checkout, upstream) for upstream in upstreams),
        *(partial(obtain, file) for file in dict.fromkeys(files)),
    ]
    failures = 0
    for step in steps:
        try:
            click.echo(step(settings))
        except InputError as error:
            failures += 1
            note(f"Error: {error}")
    if failures:
        raise GnnswapError(f"{failures} of {len(steps)} could not be fetched.")
