"""Tags on Ray Data: on this machine's cores, or on a cluster."""

import io
import json
import os
import re
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

from semicrf.errors import InputError, require_extra
from semicrf.formats.json_values import decode, to_json
from semicrf.formats.writers import beside_meta, span_records
from semicrf.tagging import Tagger

require_extra("ray", "semicrf.integrations.ray")

import pyarrow  # noqa: E402
import ray  # noqa: E402
from ray.data.datasource import BlockBasedFileDatasink, FileBasedDatasource  # noqa: E402

_LINES_AT_ONCE = 5000
_NUMBERS = {name: pyarrow.int64() for name in ("start", "end", "start_char", "end_char")}
_SPAN = {**_NUMBERS, "label": pyarrow.string(), "text": pyarrow.string(), "probability": pyarrow.float64()}
SPANS = pyarrow.list_(pyarrow.struct(_SPAN))


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """To the cluster at `address`, or else to a Ray that lasts for the block and contacts nothing but loopback."""
    if ray.is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory() as home:
        if address:
            ray.init(address)
        else:
            _start_locally(Path(home))
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Raise a worker's error about the data as it was, without the tracebacks that Ray wraps it in."""
    try:
        yield
    except Exception as error:
        if found := re.search(r"semicrf\.errors\.InputError: (.*)", "".join(traceback.format_exception(error))):
            raise InputError(found[1]) from None
        raise


def _start_locally(home: Path) -> None:
    # Without this file in its home, Ray asks cloud metadata addresses which cloud it is on. Without being told that
    # there is no cluster, it finds its own address by way of a public DNS server.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    quiet = {"HOME": str(home), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with mock.patch.dict(os.environ, quiet), mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")


class _Worker:
    """Gets the tagger once. Its tables have a column of texts, or else whole lines of JSON Lines."""

    def __init__(self, tagger: Any, column: str, lines: bool) -> None:
        self._tagger, self._column, self._lines = ray.get(tagger), column, lines

    def _spans(self, texts: list[Any]) -> list[list[dict[str, Any]]]:
        tagged = self._tagger.tag_many(("" if text is None else text for text in texts), threads=1)
        return [span_records(sentence.spans) for sentence in tagged]

    def _record(self, line: bytes, place: str) -> dict[str, Any]:
        try:
            record: dict[str, Any] = decode(line.decode("utf-8-sig"))
            if not isinstance(record[self._column], str | list | None):
                raise TypeError
        except (LookupError, RecursionError, TypeError, ValueError):
            raise InputError(f"{place}: expected a UTF-8 JSON object with a text in {self._column!r}.") from None
        return record

    def __call__(self, table: Any) -> Any:
        if self._lines:
            records = list(map(self._record, table["line"].to_pylist(), table["place"].to_pylist()))
            found = zip(records, self._spans([record[self._column] for record in records]), strict=True)
            lines = (to_json(beside_meta(record, {"spans": spans})) for record, spans in found)
            return pyarrow.table({"line": [line.encode(errors="backslashreplace") for line in lines]})
        if self._column not in table.column_names:
            raise InputError(f"The data has no column {self._column!r}. It has {', '.join(table.column_names)}.")
        spans = pyarrow.array(self._spans(table[self._column].to_pylist()), SPANS)
        return pyarrow.table(beside_meta(dict(zip(table.column_names, table.columns, strict=True)), {"spans": spans}))


def tag_dataset(
    dataset: Any, tagger: Tagger, text_column: str = "text", *, workers: int | None = None, _lines: bool = False
) -> Any:
    """A Ray dataset with each record's `spans` added. By default, there are up to as many workers as cores."""
    most = workers or max(int(ray.cluster_resources().get("CPU", 1)), 1)
    return dataset.map_batches(
        _Worker,
        fn_constructor_args=(ray.put(tagger), text_column, _lines),
        batch_format="pyarrow",
        batch_size=_LINES_AT_ONCE,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most),
        num_cpus=0.5,  # with a whole one each, none would be left to read and write, and the job would hang
    )


class _Lines(FileBasedDatasource):  # type: ignore[misc]
    """As they are, since Ray's JSON reader and writer change values, such as strings that look like dates."""

    def _read_stream(self, file: Any, path: str) -> Iterator[Any]:
        lines = ((line, f"{path}:{n}") for n, line in enumerate(io.BufferedReader(file), 1) if line.strip())
        while some := list(islice(lines, _LINES_AT_ONCE)):
            yield pyarrow.table(list(zip(*some, strict=True)), ["line", "place"])


class _LineSink(BlockBasedFileDatasink):  # type: ignore[misc]
    def write_block_to_file(self, block: Any, file: Any) -> None:
        table = block.to_arrow()
        lines = table["line"].to_pylist() if table.column_names == ["line"] else map(_line_of, table.to_pylist())
        file.write(b"".join(line + b"\n" for line in lines))


def _line_of(record: dict[str, Any]) -> bytes:
    return json.dumps(record, default=str).encode()


def _as_columns(table: Any) -> Any:
    records = [json.loads(line) for line in table["line"].to_pylist()]
    names = dict.fromkeys(name for record in records for name in record)
    return pyarrow.table(
        {n: pyarrow.array([r.get(n) for r in records], SPANS if n == "spans" else None) for n in names}
    )


def _is_parquet(source: str) -> bool:
    names = [file.name for file in Path(source).rglob("*")] if Path(source).is_dir() else [source]
    return any(name.lower().endswith((".parquet", ".pq")) for name in names)


def tag_files(
    tagger: Tagger,
    source: str,
    output: str,
    text_column: str = "text",
    *,
    format: str | None = None,
    to: str | None = None,
    address: str | None = None,
    workers: int | None = None,
) -> None:
    """From a file, folder or URI of `parquet` or `jsonl`, to a new folder. `to` is by default the input's format."""
    format = format or ("parquet" if _is_parquet(source) else "jsonl")
    if not {format, to or format} <= {"parquet", "jsonl"}:
        raise InputError("The formats are parquet and jsonl.")
    if "://" not in source and not address and not Path(source).exists():
        raise InputError(f"{source}: there is no such file or folder.")
    if Path(output).exists() and not (Path(output).is_dir() and not any(Path(output).iterdir())):
        raise InputError(f"{output}: the output must be a new or empty folder.")
    source, output = (path if "://" in path else str(Path(path).absolute()) for path in (source, output))
    with connected(address), _plain_errors():
        lines = format == "jsonl"
        dataset = ray.data.read_datasource(_Lines(source)) if lines else ray.data.read_parquet(source)
        tagged = tag_dataset(dataset, tagger, text_column, workers=workers, _lines=lines)
        if (to or format) == "jsonl":
            tagged.write_datasink(_LineSink(output, file_format="jsonl"))
        else:
            (tagged.map_batches(_as_columns, batch_format="pyarrow") if lines else tagged).write_parquet(output)
