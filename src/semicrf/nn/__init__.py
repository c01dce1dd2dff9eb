"""PyTorch output layers on the lattice's kernels. They are batch first, and `forward` returns a loss."""

from semicrf.errors import require_extra

require_extra("torch", "semicrf.nn")

from semicrf.nn.crf import CRF  # noqa: E402
from semicrf.nn.gscrf import GSCRF  # noqa: E402
from semicrf.nn.hscrf import HSCRF  # noqa: E402
from semicrf.nn.joint import JointCRF  # noqa: E402
from semicrf.nn.lattice import TensorLattice  # noqa: E402
from semicrf.nn.semicrf import SemiCRF  # noqa: E402

__all__ = ["CRF", "GSCRF", "HSCRF", "JointCRF", "SemiCRF", "TensorLattice"]
