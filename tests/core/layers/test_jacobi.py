import networkx as nx
import numpy as np
import pytest
import torch
from scipy import special

from gnnswap.layers.jacobi import Basis
from support.layers import edges, edges_of, features, layer

Z = torch.linspace(-1, 1, 41, dtype=torch.float64)
ORDERS = np.arange(11)[:, None]
GRAPH = nx.lollipop_graph(4, 5)


def values(name, a=1.0, b=1.0):
    return torch.stack(Basis(name, 10, a, b).terms(Z.mul, torch.ones_like(Z))).numpy()


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0, 0), (2, -0.25), (-0.75, 0.75), (-0.85, 0.95), (-0.5, -0.5)])
def test_the_jacobi_basis_is_scipys(a, b):
    np.testing.assert_allclose(
        values("jacobi", a, b), special.eval_jacobi(ORDERS, a, b, Z.numpy()), atol=1e-11
    )


def test_the_other_bases():
    z = Z.numpy()
    np.testing.assert_allclose(values("monomial"), z**ORDERS, atol=1e-12)
    np.testing.assert_allclose(values("chebyshev"), special.eval_chebyu(ORDERS, z), atol=1e-12)
    bernstein = special.comb(10, ORDERS) * (1 + z) ** (10 - ORDERS) * (1 - z) ** ORDERS / 2**10
    np.testing.assert_allclose(values("bernstein"), bernstein, atol=1e-12)


def test_each_channel_is_filtered_in_the_spectrum_with_decomposed_coefficients():
    module = layer("jacobi:a=2,b=-0.25,gamma=1.5,start=ones", out_width=3).requires_grad_(False)
    alpha, eta = module.filter.alpha.normal_().numpy(), module.filter.eta.normal_().numpy()
    z, vectors = np.linalg.eigh(np.eye(9) - nx.normalized_laplacian_matrix(GRAPH).toarray())
    decomposed = np.cumprod([1, *(1.5 * np.tanh(eta))])[:, None] * alpha
    response = special.eval_jacobi(ORDERS, 2, -0.25, z).T @ decomposed
    expected = vectors @ (response * (vectors.T @ module.linear(features(9)).numpy()))
    np.testing.assert_allclose(module(features(9), edges_of(GRAPH), None, None), expected, atol=1e-10)


def test_direction_loops_and_repeats_do_not_matter():
    module, x = layer("jacobi"), features(3)
    untidy = module(x, edges((0, 1), (0, 1), (2, 1), (1, 1)), None, None)
    assert torch.equal(untidy, module(x, edges_of(nx.path_graph(3)), None, None))


def gains(text):
    """The singular values of the filter, on a graph whose spectrum spans -1 to 1."""
    with torch.no_grad():
        matrix = layer(text, 40, 40).filter(torch.eye(40).double(), edges_of(nx.path_graph(40)))
    return torch.linalg.svdvals(matrix)


@pytest.mark.parametrize(
    "options",
    [
        "a=1",
        "a=-1,b=2",
        "a=10,k=32",
        "gamma=10",
        "k=1",
        "basis=monomial",
        "basis=chebyshev",
        "basis=bernstein",
    ],
)
def test_the_stable_start_has_a_gain_from_a_third_to_one(options):
    found = gains(f"jacobi:{options}")
    assert 1 / 3 - 1e-6 <= found.min() < found.max() <= 1 + 1e-6


def test_a_stack_with_no_normalisation_keeps_its_size_where_the_papers_start_explodes():
    def growth(text):
        x = start = features(9, 32)
        for seed in range(12):
            x = layer(text, 32, 32, seed=seed)(x, edges_of(GRAPH), None, None)
        return x.norm() / start.norm()

    assert 0.01 < growth("jacobi") < 2
    assert growth("jacobi:start=ones") > 1e9


def test_such_a_stack_trains():
    stack = torch.nn.ModuleList(layer("jacobi", seed=seed) for seed in range(8))
    optimiser, losses = torch.optim.Adam(stack.parameters(), 0.01), []
    for _ in range(40):
        x = features(9)
        for module in stack:
            x = module(x, edges_of(GRAPH), None, None)
        loss = (x - features(9, seed=1)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert max(losses) < 2 * losses[0] and losses[-1] < 0.6 * losses[0]
