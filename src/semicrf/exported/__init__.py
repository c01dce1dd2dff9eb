"""Neural models on ONNX Runtime."""

import os

# Its official builds report their use to Microsoft unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
