import subprocess
import sys

import pytest

from gnnswap.errors import InputError
from support.layers import choice


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("GCNConv", "gcn"),
        ("GAT_v2-conv", "gatv2"),
        ("Graph-Conv", "graphconv"),
        ("JacobiConv:K=4", "jacobi:k=4"),
        ("gat:heads=1", "gat"),
        ("gat: dropout = 0.50 , HEADS=4", "gat:heads=4,dropout=0.5"),
        ("gin:train-eps=YES", "gin:train_eps=true"),
        ("tag", "TAGConv"),
        ("ssg_conv:alpha=0", "SSGConv:alpha=0.0"),
        ("AK+", "akplus:base=gin"),
        ("ak:hops=3,base.heads=4,base=GATConv", "ak:base=gat,base.heads=4,hops=3"),
        ("esan:base=ssg,base.alpha=0,policy=EGO+", "esan:base=SSGConv,base.alpha=0.0"),
        ("esan:policy=ND,depth=4", "esan:base=gin,policy=nd"),
        ("esan:policy=nd,depth=2", "esan:base=gin,policy=nd,depth=2"),
        ("ak:base=esan,base.policy=ed", "ak:base=esan,base.base=gin,base.policy=ed"),
    ],
)
def test_a_choice_has_one_spelling(typed, spelt):
    assert str(choice(typed)) == spelt
    assert choice(spelt) == choice(typed)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("tranformer", "Did you mean transformer"),
        ("TAGCnov", "Did you mean TAGConv"),
        ("gat:head=4", "Did you mean heads"),
        ("sage:aggr=maen", "Did you mean mean"),
        ("gcn:heads=2", "Unknown gcn option 'heads'"),
        ("gat:heads", "Expected KEY=VALUE"),
        ("gat:heads=0", "at least 1"),
        ("cheb:k=1", "at least 2"),
        ("ak:base=gni", "Unknown layer 'gni'"),
        ("ak:base=gat,heads=4", "Did you mean base.heads"),
        ("ak:base=gat,base.head=4", "Unknown gat option 'head'"),
        ("ak:base=gat:heads=4", "ak:base=gat,base.heads=4"),
        ("ak:base=upstream", "cannot be the base"),
        ("ak:cover=2", "cover has no effect with drop=none"),
        ("ak:drop=greedy,rate=0.1", "rate has no effect with drop=greedy"),
        ("ak:drop=random,stride=5", "stride has no effect"),
        ("ak:drop=random,cover=0", "at least 1"),
        ("esan:base=mlp", "which mlp ignores"),
        ("esan:policy=nd,depth=1", "Use depth=3 or more"),
        ("esan:policy=ed,depth=1,network=ds", "Use depth=3 or more"),
        ("esan:policy=nd,hops=3", "hops has no effect with policy=nd"),
        ("jacobi:basis=monomial,a=2", "a has no effect with basis=monomial"),
        ("jacobi:basis=bernstein,pcd=false", "pcd has no effect"),
        ("jacobi:basis=bernstein,start=ones", "Use start=stable"),
        ("jacobi:a=-1,b=-1", "Raise a or b"),
    ],
)
def test_a_bad_choice_is_refused_with_the_remedy(typed, said):
    with pytest.raises(InputError) as refusal:
        choice(typed)
    assert said in str(refusal.value)


def test_the_bundled_names_need_no_torch():
    script = (
        "import sys; from gnnswap.layers import catalog, choose;"
        "choose.choose_layer('esan:base=gat', catalog.BUNDLED); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
