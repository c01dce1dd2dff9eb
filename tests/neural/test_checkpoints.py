import signal
import subprocess
import sys

import pytest

import semicrf
from semicrf.errors import InputError


class Killed(Exception):
    pass


def weights(tagger):
    return {name: array.tobytes() for name, array in tagger.model.saved().arrays.items()}


def kill():
    raise Killed


@pytest.mark.parametrize(
    ("model", "recipe", "stop", "error"),
    [
        ("cnn-blstm-jnt", "fast", kill, Killed),
        ("lm-blstm-crf", "fast", lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
        ("cnn-blstm-hscrf", "paper", kill, Killed),
    ],
)
def test_a_resumed_run_ends_with_the_model_of_an_unbroken_one(corpus, tmp_path, model, recipe, stop, error):
    def train(**options):
        return semicrf.train(corpus[:24], corpus[80:], model, recipe=recipe, epochs=3, threads=1, **options)

    with pytest.raises(error):
        train(checkpoint=tmp_path, progress=lambda now: now.epochs_done > 1.2 and stop())
    reports = []
    resumed, unbroken = train(checkpoint=tmp_path, resume=True, progress=reports.append), train()
    assert reports[0].epochs_done > (1 if error is Killed else 1.5)
    assert (weights(resumed), resumed.decoders) == (weights(unbroken), unbroken.decoders)


def test_another_runs_checkpoint_is_never_taken_up(corpus, tmp_path):
    def train(data, **options):
        return semicrf.train(data, None, "cnn-blstm-crf", epochs=1, threads=1, **options)

    train(corpus[:8], checkpoint=tmp_path)
    with pytest.raises(InputError, match="other data or options"):
        train(corpus[8:16], checkpoint=tmp_path, resume=True)
    assert weights(train(corpus[8:16], checkpoint=tmp_path)) == weights(train(corpus[8:16]))


def test_ctrl_c_on_the_command_line_leaves_a_model_and_a_way_to_go_on(example, tmp_path):
    command = [sys.executable, "-m", "semicrf", "train", example, "-o", tmp_path, "--model", "cnn-blstm-hscrf"]
    command += ["--epochs", "6", "--threads", "1"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        next(line for line in process.stderr if line.startswith("epoch 1/"))
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, "--resume" in said, "Traceback" in said) == (130, True, False)
    assert semicrf.load(tmp_path / "checkpoint").tag("2 eggs").spans
    with pytest.raises(semicrf.SemiCRFError, match="did not finish"):
        semicrf.load(tmp_path)

    said = subprocess.run([*command, "--resume"], capture_output=True, text=True, check=True).stderr
    assert "epoch 1/" not in said
    assert not (tmp_path / "checkpoint").exists()
    assert semicrf.load(tmp_path).tag("2 eggs").fields()["AMOUNT"] == ["2"]
