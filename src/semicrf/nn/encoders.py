"""Opens Hugging Face encoders, running no code that comes with them and reading no pickle."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from semicrf.errors import InputError, require_extra

require_extra("transformers", "A Hugging Face encoder")

from transformers import AutoConfig, AutoModel  # noqa: E402
from transformers.utils import logging  # noqa: E402


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Names the encoder in errors, and mutes Transformers' report on the pretraining head, which goes unused."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be loaded as a Hugging Face encoder. {error}") from None
    finally:
        logging.set_verbosity(level)


def pretrained_encoder(name: str, *, attention_dropout: bool = True) -> Any:
    """From a folder or the Hub, in float32 and ready to train."""
    with opening(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise ValueError("Expected an encoder alone, such as BERT.")
        if not attention_dropout:
            config.update({key: 0.0 for key in config.to_dict() if key.startswith("attention") and "dropout" in key})
        model, report = AutoModel.from_pretrained(
            name, config=config, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"It lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model.float().train()


def settings_of(encoder: Any) -> dict[str, Any]:
    return {key: value for key, value in encoder.config.to_dict().items() if not key.startswith("_")}


def blank_encoder(settings: Mapping[str, Any]) -> Any:
    """With random weights. Settings that could name code to fetch are left out."""
    plain = {key: value for key, value in settings.items() if not key.startswith("_") and "implementation" not in key}
    return AutoModel.from_config(AutoConfig.for_model(**plain), trust_remote_code=False)  # type: ignore[no-untyped-call]
