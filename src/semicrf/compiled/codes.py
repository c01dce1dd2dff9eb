"""Text as the kernels read it."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
