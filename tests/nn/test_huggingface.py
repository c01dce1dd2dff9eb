import pytest
import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
)

import semicrf
from semicrf.errors import InputError
from semicrf.nn.huggingface import SpanTagger, first_subwords
from semicrf.schemes import to_tags

TAGS = ["O", *(f"{prefix}-{label}" for label in ("AMOUNT", "FOOD", "PREPARATION", "UNIT") for prefix in "BI")]


@pytest.mark.filterwarnings("ignore:.*pin_memory")
@pytest.mark.parametrize("head", ["crf", "hscrf", "jnt"])
def test_it_trains_under_the_trainer_and_survives_saving(head, tiny_encoder, corpus, tmp_path):
    tokenizer, rows, corpus = AutoTokenizer.from_pretrained(tiny_encoder), [], [s for s in corpus if len(s) < 6]
    for sentence in corpus:
        encoding, tags = tokenizer(sentence.tokens, is_split_into_words=True), to_tags(sentence.spans, len(sentence))
        ids = encoding.word_ids()
        labels = [-100 if word in (None, ids[at - 1]) else TAGS.index(tags[word]) for at, word in enumerate(ids)]
        rows.append({**encoding, "labels": labels})
    torch.manual_seed(0)
    model = SpanTagger.from_encoder(str(tiny_encoder), TAGS, head)
    options = TrainingArguments(tmp_path, learning_rate=0.01, num_train_epochs=6, save_strategy="no", report_to=[])
    trainer = Trainer(model, options, DataCollatorForTokenClassification(tokenizer), rows)
    trainer.train()
    logits, labels, _ = trainer.predict(rows)
    assert (logits.argmax(-1) == labels)[labels != -100].mean() > 0.9

    model.save_pretrained(tmp_path / "saved")
    loaded = AutoModelForTokenClassification.from_pretrained(tmp_path / "saved")
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    assert all(weight.any() for name, weight in loaded.named_parameters() if name.endswith(".transitions"))
    encoding = tokenizer([s.tokens for s in corpus], is_split_into_words=True, padding=True, return_tensors="pt")
    found, expected = loaded.spans(encoding), model.eval().spans(encoding)
    assert found == expected
    assert [s.probability for s in found[0]] == pytest.approx([s.probability for s in expected[0]])
    assert semicrf.evaluate([s.spans for s in corpus], found).f1 > 0.85

    words = first_subwords(encoding)
    chosen = loaded(**encoding, word_mask=words).logits.argmax(-1)
    assert [TAGS[index] for index in chosen[0][words[0]]] == to_tags(found[0], len(corpus[0]))
    with pytest.raises(InputError, match="word_mask"):
        loaded(**encoding)
