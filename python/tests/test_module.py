"""The installed module and program. scripts/check-wheel.sh runs these in a clean environment."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import wave
from pathlib import Path
from typing import Any

import circlet
import numpy as np
import pytest
from PIL import Image

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
MLP, CNN = circlet.load(TESTDATA / "mlp.tflite"), circlet.load(TESTDATA / "cnn.tflite")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(32, 4)).astype(np.float32)
Y = X[:, :2].copy()
PICTURES = RANDOM.uniform(-1, 1, (8, 8, 8, 3)).astype(np.float32)
RUN: dict[str, Any] = {"epochs": 2, "batch_size": 8, "lr": 0.01, "threads": 1}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def program(*arguments: object) -> Any:
    path = Path(sys.executable).with_name("circlet")
    return json.loads(subprocess.check_output([path, *map(str, arguments), "--json", "-q"]))


def test_training_gives_the_programs_bytes_and_touches_nothing(capfd: pytest.CaptureFixture[str]) -> None:
    result = MLP.train(X, Y, shuffle=False, keep_best=False, seed=None, verbose=True, **RUN)
    assert capfd.readouterr() == ("", "")
    assert os.listdir() == []
    np.save("x.npy", X)
    np.save("y.npy", Y)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in RUN.items()]
    program(
        "train", TESTDATA / "mlp.tflite", "--input=x.npy", "--target=y.npy", "--no-shuffle", *flags, "-o", "a.tflite"
    )
    assert bytes(result.model) == Path("a.tflite").read_bytes()
    assert bytes(MLP.train("x.npy", Path("y.npy"), no_shuffle=True, **RUN).model) == bytes(result.model)


def test_steps_come_one_at_a_time_and_a_checkpoint_resumes_them() -> None:
    with circlet.Training(MLP, X, Y, checkpoint="run.ckpt", **RUN) as training:
        assert [next(training).step for _ in range(3)] == [1, 2, 3]
    with circlet.Training(MLP, X, Y, checkpoint="run.ckpt", resume=True, **RUN) as training:
        assert [step.step for step in training] == [4, 5, 6, 7, 8]
        assert bytes(training.finish().model) == bytes(MLP.train(X, Y, **RUN).model)
    with pytest.raises(circlet.Error, match="closed"):
        next(training)


def test_a_held_run_gives_its_weights_so_far_and_goes_on() -> None:
    with circlet.Training(MLP, X, Y, **RUN) as training:
        models = [bytes(training.model()) for _ in training]
        assert bytes(training.finish().model) == models[-1] == bytes(MLP.train(X, Y, **RUN).model)
    assert models[3] == bytes(MLP.train(X, Y, **{**RUN, "epochs": 1}).model)


def test_several_inputs_and_outputs_go_by_name() -> None:
    model, x = circlet.load(TESTDATA / "two_heads.tflite"), {"right": np.ones((6, 5)), "left": X[:6, :3]}
    outputs = model.predict(x)
    assert {name: array.shape for name, array in outputs.items()} == {"scores": (6, 3), "value": (6, 1)}
    assert model.eval(x, {"value": outputs["value"]}, loss={"value": "mae"})["loss"] < 1e-6


def test_lists_are_joined_or_repeated_as_the_flag_asks() -> None:
    np.testing.assert_allclose(MLP.predict(X, rescale=(2, 1)), MLP.predict(X * 2 + 1), atol=1e-5)
    assert MLP.plan_memory(train=[0, 2], threads=1)["total_bytes"] == MLP.plan_memory(threads=1)["total_bytes"]


def test_quantizing_comparing_and_other_reports() -> None:
    quantized = CNN.export(PICTURES, quantize="int8")
    assert quantized.report is not None and "precision" in quantized.report
    assert "diff" in CNN.inspect(diff=quantized)
    assert quantized.save("net.circle")["format"] == "circle"
    assert "<testsuite" in circlet.run("validate", "net.circle", for_="run", format="junit")
    assert len(CNN.predict(PICTURES, top=2)["predictions"]) >= len(PICTURES)


def test_a_model_outlives_its_file_and_pickles() -> None:
    shutil.copy(TESTDATA / "mlp.tflite", "model.tflite")
    model = circlet.load("model.tflite")
    Path("model.tflite").write_bytes(b"")
    for same in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(same.predict(X), MLP.predict(X))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"epochz": 1}, "did you mean --epochs"),
        ({"epochs": [1, 2]}, "one value"),
        ({"resume": "yes"}, "true or false"),
        ({"log": "a\0b"}, "NUL"),
        ({"val_input": [[1], [1, 2]]}, "no array"),
        ({"val_target": ["cat"]}, "real numbers"),
        ({"data": X}, "as x and y"),
        ({"format": "text"}, "circlet.run"),
        ({"o": "model.tflite"}, "in memory"),
    ],
)
def test_a_wrong_setting_says_why(settings: dict[str, Any], words: str) -> None:
    with pytest.raises(circlet.Error, match=words) as caught:
        MLP.train(X, Y, **settings)
    assert caught.value.code == "usage"


def test_an_error_keeps_its_details_across_processes() -> None:
    with pytest.raises(circlet.Error) as caught:
        MLP.plan_memory(memory_budget=1)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.code == "over-budget"
    assert error.details["least_bytes"] > 1


def test_warnings_point_at_the_caller() -> None:
    with pytest.warns(circlet.CircletWarning, match="lie outside") as caught:
        circlet.load(TESTDATA / "cnn_int8.tflite").predict(PICTURES * 1.5)
    assert caught[0].filename == __file__


def test_the_wheel_brings_the_libraries_that_load_late() -> None:
    for extension in ("gif", "webp", "tiff"):
        Image.new("RGB", (8, 8), "red").save(f"picture.{extension}")
        assert CNN.predict(data=f"picture.{extension}", rescale="1/255").shape == (1, 4)
    with wave.open("clip.wav", "wb") as clip:
        clip.setparams((1, 2, 8000, 0, "NONE", ""))
        clip.writeframes(np.array([0, 9000], np.int16).tobytes())
    assert MLP.predict(data="clip.wav", sample_rate=16000).shape == (1, 2)
    decoder = circlet.load(TESTDATA / "decoder.tflite")
    assert decoder.predict(prompt="Hello", tokenizer=TESTDATA / "decoder_tokenizer", max_tokens=2)["tokens"]

    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for name in ("libcirclet_openblas", "libgif", "libwebpdemux", "libtiff", "libsndfile", "libsoxr"):
        assert any(f"/_circlet/{name}" in path for path in mapped), name


def test_a_new_model_learns_its_arrays() -> None:
    labels = (X[:, 0] > 0).astype(int)
    model = circlet.new(X, labels).train(X, labels, epochs=40, lr=0.01, threads=1).model
    assert model.eval(X, labels)["accuracy"] > 0.9
