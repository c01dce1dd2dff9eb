"""`export`: a neural tagger that runs without PyTorch."""

import numpy as np

from semicrf.errors import InputError, require_extra
from semicrf.lattice import inference
from semicrf.spans import Sentence
from semicrf.tagging import Tagger
from semicrf.tagging.batch import Batch, Model

_TRIAL = "Three rows , of 3 sizes : none is like the one that was traced , nor this Batch .".split()  # noqa: SIM905


def _log_partitions(model: Model) -> list[np.ndarray[tuple[int], np.dtype[np.float64]]]:
    batch = Batch.of([Sentence(tokens, document=0) for tokens in (_TRIAL, _TRIAL[:1], _TRIAL[3:8])] + [Sentence(["x"])])
    return [inference.log_partition(parts) for parts in model.lattices(batch)]  # type: ignore[misc]


def export(tagger: Tagger, *, int8: bool = False) -> Tagger:
    """The same tagger on ONNX Runtime, to be saved as any other. `int8` makes it faster, and a little less accurate."""
    if tagger.model.name == "linear" or tagger.model.exported:
        raise InputError("This model runs without PyTorch as it is, so there is nothing to export.")
    require_extra("export", "Exporting")
    from semicrf.exported.model import ExportedModel
    from semicrf.neural.graphs import quantised, traced

    labels, saved = tagger.model.labels, traced(tagger.model)  # type: ignore[arg-type]
    model = ExportedModel(labels, saved)
    if not np.allclose(_log_partitions(model), _log_partitions(tagger.model), rtol=1e-3, atol=1e-2):
        raise InputError("This encoder cannot be exported: as an ONNX graph it gives other scores.")
    return Tagger(
        ExportedModel(labels, quantised(saved)) if int8 else model, tagger.decoders, tagger.splitter, tagger.knowledge
    )
