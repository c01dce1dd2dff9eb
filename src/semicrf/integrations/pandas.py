"""Tags a column of a data frame."""

from typing import Any

from semicrf.errors import InputError, require_extra
from semicrf.tagging import Tagger

require_extra("pandas", "semicrf.integrations.pandas")

import pandas  # noqa: E402


def tag_column(tagger: Tagger, column: Any, **options: Any) -> Any:
    """A data frame with the column's index: for each label a list of its texts, and the `Span`s in `spans`.

    A cell is a text or a list of tokens, and a missing one is empty. Options go to `tag_many`.
    """
    if not isinstance(column, pandas.Series):
        raise InputError(f"Expected one column, as in frame['text'], not a {type(column).__name__}.")
    inputs = ("" if missing else cell for cell, missing in zip(column.tolist(), column.isna().tolist(), strict=True))
    rows = [(sentence.fields(), sentence.spans) for sentence in tagger.tag_many(inputs, **options)]
    cells = [[*(fields.get(label, []) for label in tagger.labels), spans] for fields, spans in rows]
    return pandas.DataFrame(cells, column.index, [*tagger.labels, "spans"], object)
