"""`gnnswap plugin`"""

import shlex
from pathlib import Path

import click

from gnnswap.authoring import scanning
from gnnswap.authoring.pinning import pin
from gnnswap.authoring.scaffold import write_plugin
from gnnswap.checks import conformance
from gnnswap.cli import parameters
from gnnswap.options import parse_pairs
from gnnswap.plugins.checkout import ensure_checkout
from gnnswap.settings import Settings
from gnnswap.terminal import note, print_table
from gnnswap.text import terminal_text

_source_argument = click.argument("source", metavar="PATH_OR_URL")
_folders_option = click.option(
    "--folder", "folders", multiple=True, help="Fetch only this folder of a large repository. Repeats."
)


@click.group()
def plugin() -> None:
    """Scan a repository, start a plugin for it, and check that plugin."""


@plugin.command()
@_source_argument
@_folders_option
@parameters.with_settings
def scan(source: str, folders: tuple[str, ...], settings: Settings) -> None:
    """List a repository's candidate seams and missing imports. None of its code is run."""
    root = (
        Path(source)
        if Path(source).is_dir()
        else ensure_checkout(pin(source, None, folders, settings), settings)
    )
    found = scanning.scan(root)
    for problem in found.problems:
        note(problem)
    rows = [
        [
            each.seam,
            f"{each.module.file.path}:{','.join(map(str, each.lines))}",
            each.kind,
            ", ".join(parameter.name for parameter in each.layer.built_with if parameter.default is None),
            each.module.import_root,
        ]
        for each in found.candidates
    ]
    if rows:
        print_table(["seam", "where", "layer", "built from", "import root"], rows, "Candidate seams")
    else:
        click.echo("No candidate seam: no PyG conv is used, and no layer of its own takes edge_index or adj.")
    if found.missing:
        missing = [[each.package, each.places[0], len(each.places)] for each in found.missing]
        print_table(["package", "first imported at", "imports"], missing, "\nNot installed")
    else:
        click.echo("\nEvery package that it imports is installed.")


@plugin.command()
@_source_argument
@_folders_option
@click.option("--name", help="[default: the repository's]")
@click.option("--seam", help="One that `plugin scan` lists. [default: the first that can be made to work]")
@click.option("--commit", help="What to pin. [default: HEAD]")
@click.option("--out", type=parameters.FOLDER, default=".", help="Where the two files go. [default: here]")
@parameters.with_settings
def new(
    source: str,
    folders: tuple[str, ...],
    name: str | None,
    seam: str | None,
    commit: str | None,
    out: Path,
    settings: Settings,
) -> None:
    """Write NAME_plugin.py, pinned to a commit, and a test of it. None of the repository's code is run.

    Only what is committed counts.
    """
    upstream = pin(source, commit, folders, settings)
    written = write_plugin(upstream, name, seam, out, settings)
    model = written.guess.model
    lines = (
        f"Wrote {written.plugin} and {written.test}, pinned to {upstream.commit[:12]}.",
        f"Seam: {written.guess.candidate.seam}",
        f"Model: {model[0].name}.{model[1].name}, with arguments guessed from their names"
        if model
        else "Model: none could be made out, so build_predictor stacks the layer. Put the real one there.",
        f"Next: gnnswap plugin check {shlex.quote(str(written.plugin))}",
    )
    click.echo(terminal_text("\n".join(lines)))


@plugin.command()
@click.argument("name", metavar="NAME|FILE.py")
@click.option("--dataset", metavar="NAME|FILE", help="A small one is quicker. [default: the plugin's]")
@click.option("--layer", "layers", multiple=True, help="Audit only these, and train the first. Repeats.")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Repeats. [default: epochs=2]")
@parameters.with_settings
def check(
    name: str, dataset: str | None, layers: tuple[str, ...], pairs: tuple[str, ...], settings: Settings
) -> None:
    """Check hooks, the audit for every layer, determinism, pairing, save and reload, and the checkout.

    It makes four short runs on the CPU, and stores nothing.
    """
    failed = False
    for result in conformance.check(name, dataset, layers, parse_pairs(pairs), settings):
        failed |= result.status == "failed"
        detail = terminal_text(result.detail).replace("\n", "\n" + " " * 26)
        click.echo(f"{result.status:<8} {result.name:<16} {detail}")
    click.get_current_context().exit(int(failed))
