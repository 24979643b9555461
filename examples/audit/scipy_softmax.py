"""SciPy's functions, which take a 1-D array as they are, and a repair of its `log_softmax`."""

import numpy as np
from scipy.special import log_softmax, softmax

__all__ = ["careful_log_softmax", "log_softmax", "softmax"]


def careful_log_softmax(u):
    """The top class's term is exactly 1, so leave it out of the sum and use log1p."""
    top = np.argmax(u)
    shifted = u - u[top]
    return shifted - np.log1p(np.exp(np.delete(shifted, top)).sum())
