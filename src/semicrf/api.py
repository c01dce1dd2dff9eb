"""`train` and `load`: pick the model, and import it only then."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from semicrf.catalogue import MODELS, choose_model, folder_of, module_of
from semicrf.errors import InputError, ModelError, SemiCRFError
from semicrf.formats import ReadOptions, read, read_corpus
from semicrf.formats.tables import is_table
from semicrf.formats.vectors import read_vectors
from semicrf.knowledge.functions import SegmentFeatures, TokenFeatures
from semicrf.knowledge.sources import Knowledge
from semicrf.preparation import flatten, in_rows, splitter_for
from semicrf.spans import Sentence
from semicrf.storage import Saved, check_destination, read_model
from semicrf.tagging import Tagger
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Interrupted, Options, Progress, Trained
from semicrf.tagging.teaching import Dictionaries, corpora, enriched, labels_to_keep, with_kept_spans
from semicrf.text import Splitter
from semicrf.threads import thread_count

Labelled = Iterable[Sentence] | str | os.PathLike[str]


def _sentences(data: Labelled, kind: str, overlaps: str | None, attributes: Sequence[str]) -> list[Sentence]:
    reading = ReadOptions(attributes=",".join(attributes) or None)
    if isinstance(data, str | os.PathLike):
        data = read_corpus(data, reading)
    sentences = read(data, attributes=attributes) if is_table(data) else list(data)  # type: ignore[arg-type]
    if stray := [type(item).__name__ for item in sentences if not isinstance(item, Sentence)]:
        raise InputError(f"The {kind} data must be Sentences, as from semicrf.read, but it holds a {stray[0]}.")
    return flatten(sentences, overlaps)


def train(
    train: Labelled,
    dev: Labelled | None = None,
    model: str | None = None,
    seed: int = 0,
    *,
    vectors: str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    recipe: str = "fast",
    overlaps: str | None = None,
    dictionaries: Dictionaries = (),
    internal_dictionary: bool = False,
    token_features: TokenFeatures | None = None,
    segment_features: SegmentFeatures | None = None,
    partial: bool = False,
    entity_share: float | None = None,
    start: Tagger | str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Tagger:
    """Train a tagger.

    Args:
        train: Labelled sentences, a file or folder of them, or a table from `datasets` or pandas.
        dev: More of them, which choose the epoch to keep, the trade of precision for recall, and the temperature.
        model: One of `MODELS`. By default `"linear"`, or with an encoder `"transformer-hscrf"`.
        seed: The same seed and data give the same model.
        vectors: A file of word vectors. The model keeps its own copy.
        encoder: The name or folder of a Hugging Face encoder, to put under the model's output layers.
        recipe: `"fast"`, or `"paper"` for Ye & Ling's published settings.
        overlaps: `"longest"` or `"shortest"`: which to keep of spans that overlap. By default, they are refused.
        dictionaries: By label, a file with an entry on each line, or the entries. The model keeps its own copy.
        internal_dictionary: Also score a segment by its similarity to the training spans, its own string aside.
        token_features: `f(tokens, position)` gives more features: names, or a dict of numbers or strings by name.
        segment_features: `f(tokens, start, end)` does so for each segment of up to 6 tokens, for `"linear"`.
        partial: Only some spans are marked, so take every other label as unknown.
        entity_share: For `partial`, the share of tokens that are in spans, marked or not. By default, that of `dev`.
        start: A tagger, or its folder, to go on from. The data may bring new labels.
        epochs: How many passes to make, in place of the model's own choice.
        threads: By default, one for each core.
        device: Where a neural model runs, such as `"cpu"` or `"cuda:1"`. By default, a CUDA GPU if there is one.
        checkpoint: A folder in which a neural model keeps its state, after each epoch and at Ctrl-C. The same call
            goes on from there, to the model that an unbroken run gives.
        resume: Raise if the checkpoint is of another run, which would otherwise be replaced.
        progress: Called with a `Progress` as training goes.
    """
    if isinstance(start, str | os.PathLike):
        start = load(start, device=device, token_features=token_features, segment_features=segment_features)
    model = choose_model(model, recipe, encoder, vectors, start.model.name if start else None)
    if start and start.model.exported:
        raise InputError("An exported model cannot be trained. Go on from the model that it was exported from.")
    if segment_features and model != "linear":
        raise InputError("Only the linear model takes segment_features. Give them as token_features.")
    if resume and checkpoint is None:
        raise InputError("To resume, give the checkpoint folder of the run.")
    if seed < 0 or (epochs is not None and epochs < 1):
        raise InputError("The seed must be 0 or more, and the number of epochs 1 or more.")
    training = module_of(model, "training")
    options = Options(
        model=model,
        seed=seed,
        epochs=epochs,
        threads=thread_count(threads),
        report=progress or (lambda _: None),
        recipe=recipe,
        encoder=None if encoder is None else os.fspath(encoder),
        device=device,
        checkpoint=None if checkpoint is None else Path(checkpoint),
        resume=resume,
        start=Trained(start.model, start.decoders) if start else None,
    )
    if checkpoint is not None:
        check_destination(checkpoint)
    known = start.knowledge if start else Knowledge()
    known = replace(known, token_features=token_features or known.token_features)
    known = replace(known, segment_features=segment_features or known.segment_features)
    sentences = _sentences(train, "training", overlaps, known.attributes)
    splitter = start.splitter if start else splitter_for(sentences)
    rows = in_rows(sentences, splitter)
    known = enriched(known, rows, dictionaries, splitter, internal=internal_dictionary)
    dev_rows = None if dev is None else in_rows(_sentences(dev, "dev", overlaps, known.attributes), splitter)
    if start and (kept := labels_to_keep(start, rows)):
        rows = with_kept_spans(start, rows, kept)
        lacking = set(kept).difference(span.label for sentence in dev_rows or () for span in sentence.spans)
        dev_rows = dev_rows and with_kept_spans(start, dev_rows, list(lacking))
    corpus, held_out = corpora(rows, dev_rows, known, start.model.labels if start else (), partial, entity_share)
    given = None if vectors is None else read_vectors(vectors)
    try:
        trained: Trained = training.train(corpus, held_out, given, options)
    except Interrupted as interrupt:
        interrupt.tagger = Tagger(*interrupt.trained, splitter, known)
        raise
    return Tagger(*trained, splitter, known)


def load(
    path: str | os.PathLike[str],
    *,
    decoder: str | None = None,
    device: str | None = None,
    token_features: TokenFeatures | None = None,
    segment_features: SegmentFeatures | None = None,
) -> Tagger:
    """Open a model folder. No code in it is run.

    Args:
        path: The folder or, if there is none of that name, a built-in model: `"references"` or `"addresses"`.
        decoder: For a `jnt` model, `"crf"`, `"hscrf"` or `"joint"`.
        device: Where a neural model runs. By default, a CUDA GPU if there is one.
        token_features: The function that it was trained with, if any.
        segment_features: Likewise.
    """
    settings, arrays = read_model(folder_of(path))
    try:
        if settings["model"] == "features":
            raise ModelError(f"{os.fspath(path)}: these are a FeatureModel's weights. Use FeatureModel.load.")
        if settings["model"] not in MODELS:
            raise ModelError(f"{os.fspath(path)}: this semicrf has no model {settings['model']!r}. Upgrade semicrf.")
        known = Knowledge.restore(Saved(settings["knowledge"], arrays), token_features, segment_features)
        saved = Saved(settings["settings"], arrays)
        model = module_of(settings["model"], "model", exported="graphs" in saved.settings).restore(
            settings["labels"], saved, device
        )
        decoders = {name: Decoding(**own) for name, own in settings["decoders"].items()}
        tagger = Tagger(model, decoders, Splitter(**settings["splitter"]), known)
        return tagger if decoder is None else tagger.with_decoder(decoder)
    except SemiCRFError:
        raise
    except (AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise ModelError(
            f"{os.fspath(path)}: the model is damaged: its settings do not fit its weights ({error})."
        ) from None
