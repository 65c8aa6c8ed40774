import re

import pytest

from gnnswap.data.sets import nb201
from gnnswap.data.user.reading import read_graphs
from gnnswap.errors import InputError
from support.graph_files import arch, load, write

CLEAN = f"id,arch,y\na,{arch(1)},1234.5\nb,{arch(700)},-0.25\n"
SEMICOLONS = CLEAN.replace(",", ";")


def test_cells_are_encoded_as_the_bundled_ones(tmp_path, settings):
    bundled = nb201.load(["cifar10_valid"], settings).subset([0, 6111])
    file = read_graphs(write(tmp_path / "g.csv", "\n".join(["arch", *bundled.columns["arch"]])))
    assert file.family == "nb201"
    assert file.graphs.node_matrix().tolist() == bundled.node_matrix().tolist()
    assert file.graphs.edge_index().tolist() == bundled.edge_index().tolist()


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("id, arch, y", "ID , Arch , Y "),
        CLEAN.replace("\n", ",\n,,,\n \n"),
        "Results, March\n\n" + CLEAN,
        'sep=;\n"Results; "final\n' + SEMICOLONS,
        SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
        SEMICOLONS.replace(".", ",").replace("1234", "1\u00a0234").replace("-", "\u2212"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("-0.25", "-2.5E-01"),
        f',y,"note",arch,id\n0,1234.5,"two\nlines",{arch(1)},a\n1,-0.25,n/a,"{arch(700).upper()}",b',
    ],
)
def test_the_same_content_has_the_same_checksum(tmp_path, saved):
    dataset = load(write(tmp_path / "other.CSV", saved))
    assert dataset.target("y").tolist() == [1234.5, -0.25]
    assert dataset.checksum() == load(write(tmp_path / "g.csv", CLEAN)).checksum()


def test_lines_above_the_header_are_mentioned_and_counted(tmp_path, caplog):
    path = write(tmp_path / "g.csv", f'Title\n\narch,y,note\n{arch(1)},1,"a\nb"\n{arch(2)},2,\n')
    assert load(path).columns["line"].tolist() == [4, 6]
    assert "line 3 is the header" in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"c,{arch(2)}", "'y' is missing"),
        (f"c,{arch(2)},#DIV/0!", "y is '#DIV/0!', not a finite number"),
        (f"c,{arch(2)},1_0", "not a finite number"),
        (f"c,{arch(2)},0,5", "cell 4, '5', is under no column name"),
        (f'c,{arch(2)},"0,5"', "Use one decimal mark"),
        (f'c,"{arch(2)},1\nd,{arch(3)},2', "not valid CSV"),
        ("Total,,1234.25", "it has no arch"),
        ("c,|none~0|,1", "not a NAS-Bench-201 cell"),
        (f"c,{arch(2).replace('1x1', '5x5')},1", "Unknown operation 'nor_conv_5x5'"),
    ],
)
def test_a_fault_has_its_file_line_and_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"g\.csv, line 4: .*{re.escape(cause)}"):
        load(write(tmp_path / "g.csv", CLEAN + row))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("net,y\nx,1\n", "no header row with a column named arch or smiles"),
        ("arch,y\n", "holds no graphs"),
        ("arch,smiles\n", "both arch and smiles could"),
        ("mol,canonical_smiles\n", "choose with --molecule-column"),
        ("arch,y,Y\n", "'y' is there twice"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path / "g.csv", content))


@pytest.mark.parametrize(
    ("separator", "cells", "other", "expected"),
    [
        (",", ["1.234", "5"], "", [1.234, 5]),
        (";", ["91.607", "85.100"], "", [91.607, 85.1]),
        (";", ["1,234", "5"], "", [1.234, 5]),
        (",", ["1,234", "0,5"], "", [1.234, 0.5]),
        (",", ["1,234", "0.5"], "", [1234, 0.5]),
        (",", ["1,234", "5"], "", None),
        (";", ["1.234", "987"], "", None),
        (";", ["1.234", "5.678"], "0,5", None),
    ],
)
def test_a_mark_before_three_digits_is_settled_by_the_file_or_refused(
    tmp_path, separator, cells, other, expected
):
    rows = [["arch", "y", "z"], *([arch(row), f'"{cell}"', other] for row, cell in enumerate(cells))]
    path = write(tmp_path / "g.csv", "\n".join(map(separator.join, rows)))
    if expected:
        assert load(path).target("y").tolist() == expected
    else:
        with pytest.raises(InputError, match=r"line 2: .* could be (1234 or 1\.234|1\.234 or 1234)"):
            load(path)
