import shutil

import pytest
import spacy
from spacy.tokens import DocBin

import semicrf
from semicrf import Sentence
from semicrf.formats.conversion import Target, convert
from semicrf.schemes import Scheme

TEXTS = ["2  cups plain flour,\nsifted", "", "3 eggs"]


def pipeline(folder):
    (nlp := spacy.blank("en")).add_pipe("semicrf", config={"model": str(folder)})
    return nlp


def entities(doc):
    return [(e.start_char, e.end_char, e.label_, e._.probability) for e in doc.ents]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_sets_entities_and_survives_saving_and_processes(tagger, model_folder, tmp_path):
    pipeline(shutil.copytree(model_folder, tmp_path / "model")).to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "model")
    nlp = spacy.load(tmp_path / "nlp")
    expected = [[(s.start_char, s.end_char, s.label, s.probability) for s in tagger.tag(text).spans] for text in TEXTS]
    assert [entities(nlp(text)) for text in TEXTS] == expected
    assert list(map(entities, nlp.pipe(TEXTS, n_process=2, batch_size=1))) == expected


@pytest.mark.parametrize("label", ["FOOD", "BRAND"])
def test_entities_that_are_already_set_stay(model_folder, label):
    (nlp := pipeline(model_folder)).add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": label, "pattern": "cups plain"}]
    )
    found = [(entity.text, entity.label_, entity._.probability is None) for entity in nlp("2 cups plain flour").ents]
    assert found[:2] == [("2", "AMOUNT", False), ("cups plain", label, True)]


def test_spans_keep_to_spacys_tokens(tagger, model_folder):
    doc = spacy.tokens.Doc((nlp := pipeline(model_folder)).vocab, ["2", "eggs,beaten"])
    assert tagger.tag(doc.text).fields()["FOOD"] == ["eggs"]
    assert [entity.text for entity in nlp(doc).ents] in (["2", "eggs,beaten"], ["2"])


def test_spacy_files_keep_every_span(corpus, tmp_path):
    odd = Sentence(["a", "b", "c"], [(0, 2, "X"), (1, 3, "Y")], " a\n\nb  c ")
    sentences = [*corpus[:5], odd, Sentence(["a", "b"], [(0, 1, "X")], unknown=[(1, 2)]), Sentence(["none"])]
    convert(sentences, Target.SPACY, Scheme.BIO, tmp_path / "a.spacy")
    again = semicrf.read(tmp_path / "a.spacy")
    assert (again, again[5].text, again[6].unknown) == (sentences, odd.text, [(1, 2)])
    first = next(DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab))
    assert [(entity.text, entity.label_) for entity in first.ents] == [(s.text, s.label) for s in corpus[0].spans]


def test_unannotated_documents_and_other_files_are_named(tmp_path):
    DocBin(docs=[spacy.blank("en")("nobody looked")]).to_disk(tmp_path / "a.spacy")
    with pytest.warns(semicrf.formats.InputWarning, match="a.spacy:1: .*no entities set"):
        assert semicrf.read(tmp_path / "a.spacy") == []
    (tmp_path / "a.spacy").write_text("text")
    with pytest.raises(semicrf.SemiCRFError, match="not a whole file"):
        semicrf.read(tmp_path / "a.spacy")
