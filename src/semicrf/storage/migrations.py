"""Brings a model from an earlier format version to the present one."""

from semicrf.storage.saved import Saved

FORMAT_VERSION = 2


def _from_version_1(saved: Saved) -> Saved:
    manifest, arrays = dict(saved.settings), saved.arrays
    manifest["decoders"] = {"hscrf": manifest.pop("decoding")}
    manifest["knowledge"] = {kind: [] for kind in ("attributes", "dictionaries", "internal", "favoured", "functions")}
    if manifest["model"] == "cnn-blstm-hscrf":
        fixed = {"encoder": "cnn", "layers": "hscrf", "max_length": None, "digits_as_zero": True, "mentions": 0}
        manifest["settings"] = {"architecture": {**manifest["settings"]["sizes"], **fixed}}
        moved = tuple(f"network.{part}." for part in ("words", "cases", "spelling", "context"))
        arrays = {
            name.replace("network.", "network.encoder.") if name.startswith(moved) else name: array
            for name, array in arrays.items()
        }
    return Saved(manifest, arrays)


def upgrade(saved: Saved) -> Saved:
    """Its settings are the whole of `model.json`."""
    return _from_version_1(saved) if saved.settings["version"] == 1 else saved
