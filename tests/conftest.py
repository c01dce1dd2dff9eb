from pathlib import Path

import pytest
from hypothesis import settings

import semicrf

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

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
