"""One local Ray serves these tests, in a process of its own, which has only loopback where the system allows that."""

import json
import shutil
import subprocess
import sys

import pyarrow
import pytest
from pyarrow import parquet

COUNT = 12_000
PROGRAM = """
import os, sys
from pathlib import Path
import semicrf
from semicrf.integrations.ray import connected, tag_files

class Mortal(semicrf.Tagger):
    def tag_many(self, inputs, **options):
        inputs = list(inputs)
        if "die" in inputs and not (died := Path(sys_folder, "died")).exists():
            died.touch()
            os.kill(os.getpid(), 9)
        return super().tag_many(inputs, **options)

sys_folder, loaded = os.getcwd(), semicrf.load(sys.argv[1])
tagger = Mortal(loaded.model, loaded.decoders, loaded.splitter)
with connected(None):
    tag_files(tagger, "in.jsonl", "lines", "body")
    tag_files(tagger, "in.parquet", "table", "body")
    tag_files(tagger, "small.jsonl", "crossed", "body", to="parquet")
    try:
        tag_files(tagger, "bad.jsonl", "nothing", "body")
    except semicrf.SemiCRFError as error:
        Path("error").write_text(str(error))
"""


@pytest.fixture(scope="module")
def folder(model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ray")
    bodies = ["2 eggs", None, "", "1 cup\u2028salt"] * (COUNT // 4 - 1) + ["die"] * 4
    records = [{"id": f"{n:07}", "day": "2020-01-01", "body": body} for n, body in enumerate(bodies)]
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    (folder / "in.jsonl").write_text("\ufeff" + "\r\n".join(lines) + "\n\n", "utf-8")
    (folder / "small.jsonl").write_text("\n".join(lines[:3]), "utf-8")
    (folder / "bad.jsonl").write_text(lines[0] + "\n{", "utf-8")
    parquet.write_table(pyarrow.Table.from_pylist(records), folder / "in.parquet")
    alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    possible = shutil.which("unshare") and not subprocess.run([*alone, "true"], capture_output=True).returncode
    command = [*(alone if possible else ()), sys.executable, "-c", PROGRAM, model_folder]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stderr[-4000:]
    return folder


def check(records, tagger):
    records = sorted(records, key=lambda record: record["id"])
    assert [(record["id"], record["day"]) for record in records] == [
        (f"{n:07}", "2020-01-01") for n in range(len(records))
    ]
    for record in records[:4]:
        expected = [(span.text, span.label, span.probability) for span in tagger.tag(record["body"] or "").spans]
        assert [(span["text"], span["label"], span["probability"]) for span in record["spans"]] == expected
    return len(records)


def test_a_killed_worker_loses_and_doubles_no_record(folder, tagger):
    assert (folder / "died").exists()
    lines = [line for file in (folder / "lines").iterdir() for line in file.read_text("utf-8").splitlines()]
    assert check(map(json.loads, lines), tagger) == COUNT


def test_parquet_in_and_out(folder, tagger):
    assert [check(parquet.read_table(folder / name).to_pylist(), tagger) for name in ("table", "crossed")] == [COUNT, 3]


def test_a_bad_line_is_named(folder):
    assert (folder / "error").read_text().endswith("bad.jsonl:2: expected a UTF-8 JSON object with a text in 'body'.")
