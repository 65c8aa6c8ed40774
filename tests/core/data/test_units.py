import numpy as np
import pytest

from gnnswap.data.units import Calibration, Scaling


def test_calibration_recovers_a_monotone_curve():
    outputs = np.linspace(-2, 2, 200)
    fitted = Calibration.fit(outputs, np.exp(outputs))
    assert fitted.to_labels(np.array([-1.0, 0.5])) == pytest.approx(np.exp([-1.0, 0.5]), abs=1e-3)


@pytest.mark.parametrize("slope", [1, 0, -1])
def test_calibration_never_ties_or_reorders(slope):
    rng = np.random.default_rng(0)
    outputs = rng.normal(size=100).round(1)
    fitted = Calibration.fit(outputs, (slope * outputs + rng.normal(size=100)).round())
    assert (np.diff(fitted.to_labels(np.linspace(-9, 9, 5000))) > 0).all()


def test_scaling_round_trips():
    labels = np.array([1.0, 2, 6])
    scaling = Scaling.of(labels)
    assert scaling.standardise(labels).std() == pytest.approx(1)
    assert scaling.to_labels(scaling.standardise(labels)) == pytest.approx(labels)
