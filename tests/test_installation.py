"""Each way of installing, in a fresh environment with no PyTorch, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import semicrf

ROOT = Path(__file__).parent.parent
OLDEST, NEWEST = "3.11", "3.14"


def run(*command, **options):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def python(version, folder):
    if sys.version.startswith(f"{version}."):
        return sys.executable
    if (found := shutil.which(f"python{version}")) and not subprocess.run(
        [found, "-V"], capture_output=True
    ).returncode:
        return found
    if not shutil.which("micromamba"):
        pytest.skip(f"neither python{version} nor micromamba is on the path")
    run("micromamba", "create", "--yes", "--prefix", folder / "python", "--channel", "conda-forge", f"python={version}")
    return folder / "python" / "bin" / "python"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    run(sys.executable, "-m", "build", "--outdir", folder := tmp_path_factory.mktemp("dist"), ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.mark.parametrize(("source", "version"), [("wheel", OLDEST), ("sdist", NEWEST), ("git", OLDEST)])
def test_it_trains_and_tags_from_a_read_only_install(source, version, built, corpus, example, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run(python(version, tmp_path), "-m", "venv", environment := tmp_path / "environment")
    wanted = {"wheel": f"{built['wheel']}[onnx]", "sdist": built["sdist"], "git": f"git+{ROOT.as_uri()}"}[source]
    run(environment / "bin" / "pip", "install", "--no-compile", wanted)
    assert not [*environment.glob("lib/*/site-packages/torch")]
    run("chmod", "-R", "a-w", environment)
    as_anyone = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": os.defpath}}

    def labels(model, text):
        said = run(*as_anyone, environment / "bin" / "semicrf", "tag", model, input=text, **options)
        return [span["label"] for span in json.loads(said)["spans"]]

    try:
        run(*as_anyone, environment / "bin" / "semicrf", "train", example, "--output", "model", **options)
        assert labels("model", "2 cups salt") == ["AMOUNT", "UNIT", "FOOD"]
        assert labels("addresses", "12 main st")[0] == "AddressNumber"
        assert not [*environment.rglob("*.nbi")]
        if source == "wheel":
            tagger = semicrf.train(corpus, None, "cnn-blstm-hscrf", epochs=4, threads=1)
            semicrf.export(tagger).save(tmp_path / "exported")
            assert labels("exported", "2 cups salt") == [span.label for span in tagger.tag("2 cups salt").spans] != []
    finally:
        run("chmod", "-R", "u+w", environment)
