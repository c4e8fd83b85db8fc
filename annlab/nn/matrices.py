"""Products, factors and inverses of a batch of matrices, each by its quickest route."""

import torch
from torch import Tensor

WHOLE = 64  # rows of a factor, up to which it is inverted in one piece


def gram_of(rows: Tensor) -> Tensor:
    """rows @ rows'. NumPy computes one triangle of it, in half the time that torch takes."""
    if rows.is_cuda:
        return torch.bmm(rows, rows.mT)
    array = rows.numpy()
    return torch.from_numpy(array @ array.mT)


def cholesky(matrix: Tensor) -> Tensor:
    """The lower factor. Where a member has none it holds NaN, which spoils only that member."""
    factor, failed = torch.linalg.cholesky_ex(matrix.mT)
    factor[:, 0, 0].masked_fill_(failed != 0, torch.nan)
    return factor


def substitute(factor: Tensor, b: Tensor) -> Tensor:
    """(LL')^-1 b. Two triangular solves are quicker than `torch.cholesky_solve`."""
    half = torch.linalg.solve_triangular(factor, b.to(factor.dtype).unsqueeze(2), upper=False)
    return torch.linalg.solve_triangular(factor.mT, half, upper=True).squeeze(2).to(b.dtype)


def inverse_of(factor: Tensor) -> Tensor:
    """L^-1. By halves it is mostly products, which take half the time of one large solve."""
    size = factor.shape[1]
    if size <= WHOLE:
        identity = torch.eye(size, dtype=factor.dtype, device=factor.device)
        return torch.linalg.solve_triangular(factor, identity, upper=False)
    half, inverse = size // 2, torch.zeros_like(factor)
    inverse[:, :half, :half] = top = inverse_of(factor[:, :half, :half])
    inverse[:, half:, half:] = bottom = inverse_of(factor[:, half:, half:])
    inverse[:, half:, :half] = (bottom @ (factor[:, half:, :half] @ top)).neg_()
    return inverse
