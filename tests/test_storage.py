import json
import shutil
from pathlib import Path

import pytest

import semicrf
from semicrf.errors import ModelError
from tests.helpers import details


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "copy")


def edit(folder, **changes):
    manifest = folder / "model.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), **changes}))


def cut(path):
    path.write_bytes(path.read_bytes()[:200])


def test_a_loaded_model_gives_the_same_spans_and_probabilities(tagger, model_folder, corpus):
    assert list(map(details, semicrf.load(model_folder).tag_many(corpus))) == list(
        map(details, tagger.tag_many(corpus))
    )
    assert sorted(file.suffix for file in model_folder.iterdir()) == [".json", ".safetensors"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "no such model folder"),
        (lambda folder: (folder / "model.json").unlink(), "has no model.json"),
        (lambda folder: cut(folder / "model.json"), "cut off"),
        (lambda folder: cut(next(folder.glob("*.safetensors"))), "cut off"),
        (lambda folder: next(folder.glob("*.safetensors")).unlink(), "Copy the whole model folder"),
        (lambda folder: edit(folder, version=99), "format version 99, newer"),
        (lambda folder: edit(folder, model="future"), "no model 'future'. Upgrade"),
        (lambda folder: edit(folder, weights="../elsewhere.safetensors"), "damaged"),
        (lambda folder: edit(folder, labels=["A", "O"]), "do not fit"),
        (lambda folder: edit(folder, decoders={"hscrf": {"temperature": 0}}), "temperature"),
        (
            lambda folder: edit(folder, settings={"token_templates": ["lower[9]"], "segment_templates": []}),
            "do not fit",
        ),
    ],
)
def test_a_spoiled_model_names_its_fault(folder, spoil, message):
    spoil(folder)
    with pytest.raises(ModelError, match=message):
        semicrf.load(folder)


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_a_folder_that_is_not_a_model_is_left_alone(tagger, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for target in (tmp_path, tmp_path / name, tmp_path / name / "model"):
        with pytest.raises(ModelError, match="Choose"):
            tagger.save(target)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, '{"mine": 1}')]


def test_saving_over_a_model_keeps_other_files_and_drops_the_old_weights(corpus, folder):
    (folder / "notes.txt").write_text("mine")
    semicrf.train(corpus[:1]).save(folder)
    assert sorted(file.suffix for file in folder.iterdir()) == [".json", ".safetensors", ".txt"]
    assert semicrf.load(folder).tag(corpus[0].tokens).spans == corpus[0].spans


@pytest.mark.parametrize("failing", [".safetensors", ".json"])
def test_a_save_that_fails_leaves_the_old_model_whole(tagger, corpus, folder, monkeypatch, failing):
    replace = Path.replace

    def fail(source, target):
        if target.suffix == failing:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(ModelError, match="No space"):
        semicrf.train(corpus[:5]).save(folder)
    assert details(semicrf.load(folder).tag(corpus[9])) == details(tagger.tag(corpus[9]))
