import sys

import pytest

from gnnswap.compat.stand_ins import stand_in
from gnnswap.errors import GnnswapError, InputError
from gnnswap.plugins.registry import Registry


def test_the_bundled_plugins_are_found_by_entry_point():
    names = {plugin.info.name for plugin in Registry().select(["all"])}
    assert names >= {"pyg", "pinat", "flowerformer", "autobuild", "qua2sedimo"}
    assert "linkpred" not in names


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("@hookimpl\ndef load_dta(): ...", "Unknown hook 'load_dta'. Did you mean load_data"),
        ("def load_data(): ...", "lacks @gnnswap.hookimpl"),
        ("@hookimpl\ndef load_data(grafs): ...", "grafs"),
        ("@hookimpl\ndef describe(): ...", "lacks the hook load_data and build_predictor"),
        ("x = 1", "has no hooks"),
        ("\n1 / 0", "line 3: ZeroDivisionError"),
        ("@hookimpl\ndef register_layers(): return ['gcn']", "must return LayerInfo"),
        (
            "@hookimpl\ndef register_layers(): return [LayerInfo('GCN-Conv', None)]",
            "Two layers are named 'gcn'",
        ),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, source, cause):
    path = tmp_path / "mine.py"
    path.write_text(f"from gnnswap import LayerInfo, hookimpl\n{source}\n")
    with pytest.raises(InputError, match=cause):
        _ = Registry([path]).layers


def test_a_stand_in_imports_but_raises_when_called():
    stand_in("absent_package.layers")
    try:
        import absent_package
        from absent_package.layers import Thing

        class Mine(Thing):
            pass

        for name in (Thing, Mine, absent_package.backend.asnumpy):
            with pytest.raises(GnnswapError, match="only a stand-in"):
                name()
    finally:
        del sys.modules["absent_package"], sys.modules["absent_package.layers"]
