import json

import pytest

import semicrf


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes, or a list of records as JSON Lines, and gives the path."""

    def write_file(content, name="f"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    return lambda content, name="f.conll", **options: semicrf.read(write(content, name), **options)
