import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import semicrf

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # Triton reads it when anything first imports it

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "ingredients.conll"


@pytest.fixture(scope="session")
def corpus(example):
    return semicrf.read(example)


@pytest.fixture(scope="session")
def tagger(corpus):
    return semicrf.train(corpus)


@pytest.fixture(scope="session")
def model_folder(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    tagger.save(folder)
    return folder


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(corpus, tmp_path_factory):
    """The folder of a random BERT with a window of 32, which knows the example's short words and spells the others."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = {token for sentence in corpus for token in sentence.tokens}
    letters = {letter for word in words for letter in word}
    pieces = sorted({word for word in words if len(word) < 8} | letters | {f"##{letter}" for letter in letters})
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate([*special.values(), *pieces])}))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    folder, sizes = tmp_path_factory.mktemp("encoder"), {"hidden_size": 32, "intermediate_size": 32}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 32}
    BertModel(BertConfig(vocab_size=len(pieces) + 4, initializer_range=0.1, **sizes)).save_pretrained(folder)
    return folder
