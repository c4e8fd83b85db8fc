import numpy as np
import pytest
import torch

from annlab.nn.matrices import WHOLE, cholesky, inverse_of


@pytest.mark.parametrize("size", [1, WHOLE, WHOLE + 1, 4 * WHOLE + 3])
def test_a_factor_inverted_by_halves_is_the_whole_inverse(size):
    rows = torch.randn(2, size, size + 5, generator=torch.manual_seed(0), dtype=torch.float64)
    factor = cholesky(rows @ rows.mT)
    np.testing.assert_allclose(inverse_of(factor), np.linalg.inv(factor.numpy()), atol=1e-10)


def test_a_matrix_without_a_factor_spoils_only_its_own_member():
    identity = torch.eye(2 * WHOLE)
    good, bad = inverse_of(cholesky(torch.stack([4 * identity, -identity])))
    assert torch.equal(good, identity / 2)
    assert bad.square().sum().isnan()
