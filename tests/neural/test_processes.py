import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

import semicrf

# With no noise, and steps that are all gradient, so that the weights after training show every gradient on the way.
PROGRAM = """
import os, sys
import semicrf
from semicrf.neural import recipes, training

def plain(*names):
    architecture, noise, schedule = recipes.recipe_for(*names)
    schedule = schedule._replace(sgd=True, rate=0.02, rows=5, mixed_precision=False)
    return recipes.Recipe(architecture._replace(hidden=8, reader=8), recipes.Noise(0, 0, 0, 0, 0), schedule)

class Killed(Exception):
    pass

def kill(now):
    if now.epochs_done > 1:
        raise Killed

def train(name, **options):
    tagger = semicrf.train(data, None, "lm-blstm-jnt", epochs=2, threads=1, **options)
    if os.environ.get("RANK", "0") == "0":
        tagger.save(name)

data = [semicrf.Sentence(s.tokens, s.spans, document=0) for s in semicrf.read(sys.argv[1])[:11]]
usual, training.recipe_for = training.recipe_for, plain
train("plain-" + os.environ.get("WORLD_SIZE", "1"))
if "RANK" in os.environ:
    training.recipe_for = usual
    train("unbroken")
    try:
        train("never", checkpoint="checkpoint", progress=kill)
    except Killed:
        reports = []
        train("resumed", checkpoint="checkpoint", resume=True, progress=reports.append)
        assert reports[0].epochs_done > 1
"""


def torchrun(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", *arguments]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stderr[-4000:]
    return ran.stderr


@pytest.fixture(scope="module")
def weights(example, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("processes")).joinpath("program.py").write_text(PROGRAM)
    subprocess.run([sys.executable, "program.py", example], cwd=folder, check=True)
    torchrun(folder, "program.py", example)
    return lambda name: load_file(next((folder / name).glob("weights-*")))


def test_two_processes_have_the_gradients_of_one_on_the_joined_batch(weights):
    torch.testing.assert_close(weights("plain-2"), weights("plain-1"), rtol=0, atol=1e-5)
    assert weights("plain-2")["network.output.transitions"].abs().max() > 0.01


def test_they_resume_to_the_model_of_an_unbroken_run(weights):
    torch.testing.assert_close(weights("resumed"), weights("unbroken"), rtol=0, atol=0)


def test_the_command_saves_one_model(example, tmp_path):
    said = torchrun(tmp_path, "-m", "semicrf", "train", example, "-o", "m", "--model", "cnn-blstm-crf", "--epochs", "1")
    assert (said.count("Saved a"), said.count("epoch 1/1")) == (1, 1)
    assert semicrf.load(tmp_path / "m").model.name == "cnn-blstm-crf"
