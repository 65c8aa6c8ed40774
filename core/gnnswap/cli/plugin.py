"""`gnnswap plugin`"""

import shlex
from pathlib import Path

import click

from gnnswap.authoring import scanning
from gnnswap.authoring.from_run import draft_from_run
from gnnswap.authoring.pinning import pin
from gnnswap.authoring.scaffold import draft_from_source, write_plugin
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
@click.argument("source", metavar="[PATH_OR_URL]", required=False)
@click.option("--from-run", "run", type=parameters.FOLDER, help="A result folder of `gnnswap exec`.")
@_folders_option
@click.option("--name", help="[default: the repository's]")
@click.option("--seam", help="One that `plugin scan` lists. [default: the first that can be made to work]")
@click.option("--commit", help="What to pin. [default: HEAD]")
@click.option("--out", type=parameters.FOLDER, default=".", help="Where the two files go. [default: here]")
@parameters.with_settings
def new(
    source: str | None,
    run: Path | None,
    folders: tuple[str, ...],
    name: str | None,
    seam: str | None,
    commit: str | None,
    out: Path,
    settings: Settings,
) -> None:
    """Write NAME_plugin.py, pinned to a commit, and a test of it. None of the repository's code is run.

    With --from-run it builds the model that the run trained. With a repository alone, it stacks the layer.
    """
    if run and not (source or seam or folders):
        draft = draft_from_run(run, commit, settings)
    elif source and not run:
        draft = draft_from_source(pin(source, commit, folders, settings), seam, settings)
    else:
        raise click.UsageError("Give either --from-run, or a repository with any --seam and --folder.")
    written, test = write_plugin(draft, name, out)
    lines = (
        f"Wrote {written} and {test}, pinned to {draft.upstream.commit[:12]}.",
        f"Seam: {draft.seam}",
        f"Model: {draft.model or 'a plain stack of that layer'}",
        "Left to do by hand:",
        *(f"  - {text}" for text in draft.todo),
        f"Next: gnnswap plugin check {shlex.quote(str(written))}",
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
