import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from scipy.signal import correlate

import deeplinear as dl
from deeplinear.nonlinear import ConvNet, compositional_mnist, read_digits, three_digit_numbers
from deeplinear.nonlinear.mnist import block_scores

LABELS = np.arange(20, dtype=np.uint8) % 10
TINY = {"images": 48, "test_images": 48, "epochs": 2, "generations": 2, "channels": 4}


def marks(shade):
    """Each digit is a bar at a height of its own."""
    images = np.zeros((20, 28, 28), np.uint8)
    images[np.arange(20), 2 * LABELS + 4] = shade
    return images


@pytest.fixture
def folder(tmp_path):
    """Generated digits in MNIST's format: the test files gzipped, and fainter."""
    folder = tmp_path / "digits"
    folder.mkdir()
    for part, shade, suffix, pack in (
        ("train", 255, "", bytes),
        ("t10k", 51, ".gz", gzip.compress),
    ):
        images = struct.pack(">4i", 2051, 20, 28, 28) + marks(shade).tobytes()
        labels = struct.pack(">2i", 2049, 20) + LABELS.tobytes()
        (folder / f"{part}-images-idx3-ubyte{suffix}").write_bytes(pack(images))
        (folder / f"{part}-labels-idx1-ubyte{suffix}").write_bytes(pack(labels))
    return folder


def test_idx_and_npz_files_are_read(folder, tmp_path):
    path = tmp_path / "mnist.npz"
    np.savez(path, x_train=marks(255), y_train=LABELS, x_test=marks(51), y_test=LABELS)
    for source in (folder, path):
        training, test = read_digits(source)
        np.testing.assert_array_equal(training.images, marks(255))
        np.testing.assert_array_equal(test.images, marks(51))
        np.testing.assert_array_equal(test.labels, LABELS)


def test_mlxtends_digits_are_split_evenly_and_share_no_image():
    training, test = read_digits()
    assert set(np.bincount(training.labels)) == {400} and set(np.bincount(test.labels)) == {100}
    assert not {i.tobytes() for i in training.images} & {i.tobytes() for i in test.images}


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("train-images-idx3-ubyte", lambda content: content[:-5], "Download it again"),
        ("train-images-idx3-ubyte", lambda content: b"<html>", "does not begin"),
        ("train-images-idx3-ubyte", lambda content: content[:6], "Download it again"),
        ("t10k-images-idx3-ubyte.gz", lambda content: content[:-20], "Download it again"),
        ("train-labels-idx1-ubyte", lambda content: content[:-1] + b"\x0b", "digits 0 to 9"),
    ],
)
def test_damaged_files_are_refused(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(dl.InputError, match=message):
        read_digits(folder)


def test_other_sources_are_refused(tmp_path):
    np.savez(tmp_path / "other.npz", x=[1])
    (tmp_path / "text.csv").write_text("a,b")
    for name in ("", "absent", "other.npz", "text.csv"):
        with pytest.raises(dl.InputError, match="four IDX files"):
            read_digits(tmp_path / name)


def test_three_digits_stand_side_by_side_with_their_labels(folder):
    digits, rng = read_digits(folder)[0], np.random.default_rng(0)
    data = three_digit_numbers(digits, [507], rng)
    image = np.hstack(marks(1)[[5, 0, 7]])
    np.testing.assert_array_equal(data.inputs.reshape(28, 84), image)
    shown = dict(zip(data.output_names, data.targets[0], strict=True))
    expected = {"hundreds 5": 1, "tens 0": 1, "units 7": 1, "is 507": 10}
    assert {name: value for name, value in shown.items() if value} == expected
    halved = (image[::2, ::2] + image[1::2, ::2] + image[::2, 1::2] + image[1::2, 1::2]) / 4
    np.testing.assert_allclose(three_digit_numbers(digits, [507], rng, 2).inputs[0], halved.ravel())


def test_the_full_network_is_the_authors_and_convolves_as_scipy_does(folder):
    data = three_digit_numbers(read_digits(folder)[0], [507], np.random.default_rng(0))
    dense, split = (
        ConvNet(name).starting_model(data, np.random.default_rng(0)) for name in ("dense", "split")
    )
    shapes = [(9, 27, 1, 32), (7, 21, 32, 32), (5, 15, 32, 32)]
    assert [kernel.shape for kernel in dense.kernels[0]] == shapes
    assert [out.shape for out in split.readouts] == [(10 * 24 * 16, 30), (10 * 24 * 16, 1000)]
    assert np.std(dense.kernels[0][1]) == pytest.approx(0.01, rel=0.02)

    run = dl.learn(data, ConvNet("split", 4, 0.1), epochs=1, rate=1e-6, records=1)
    model, expected = run.model(0), []
    for stack, readout in zip(model.kernels, model.readouts, strict=True):
        layer = data.inputs.reshape(28, 84, 1)
        for kernel in stack:
            maps = [correlate(layer, kernel[..., out], "valid") for out in range(2)]
            layer = np.maximum(np.concatenate(maps, axis=2), 0)
        expected.append(layer.ravel() @ readout)
    np.testing.assert_allclose(run.outputs(0)[0], np.concatenate(expected), atol=1e-4)


def test_scores_on_a_case_solved_by_hand(folder):
    data = three_digit_numbers(read_digits(folder)[0], [123, 456], np.random.default_rng(0), 4)
    said = data.targets[[0, 0]].copy()
    said[:, 30:] *= 0.5
    said[1, :10] = data.targets[1, :10]
    scores = {block: values for block, *values in block_scores(said, data)}
    np.testing.assert_allclose(scores["compositional"], [4 / 6, 4 / 6, 1])
    np.testing.assert_allclose(scores["holistic"], [(25 + 125) / 200, 0.5, 0.25])


def test_the_experiment_holds_numbers_out_and_passes_outputs_on(folder, cli, tmp_path):
    result = compositional_mnist(folder, held_out=0.9, **TINY)
    chain = result.chains["split"]
    assert len(result.held_out) == 900
    assert not set(map(int, chain.data.item_names)) & set(result.held_out)
    np.testing.assert_array_equal(chain[1].data.targets, chain[0].outputs())
    assert len(result.final_scores) == 2 * 2 * 3 * 2
    row = "architecture == 'split' and generation == 1 and images == 'training'"
    wanted = [error for _, error, *_ in block_scores(chain[1].outputs(), chain.data)]
    np.testing.assert_allclose(result.final_scores.query(row)["error"], wanted)
    assert "hardly begun" in result.notes[0]

    flags = [
        part for name, value in TINY.items() for part in (f"--{name.replace('_', '-')}", value)
    ]
    done = cli("mnist", folder, *flags, "--held-out", 0.9, "--out", "results")
    assert done.code == 0 and "numbers that it never saw" in done.out
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results/scores.csv"), result.scores)
    assert (tmp_path / "results/scores.png").stat().st_size


def test_too_large_a_step_is_named_as_the_cause(folder):
    notes = compositional_mnist(folder, architectures="dense", step=30, **TINY).notes
    assert "silent" in notes[-1] and "`rate`" not in " ".join(notes)
    with pytest.raises(dl.DivergenceError, match=r"dense network .* Lower `step`"):
        compositional_mnist(folder, init_scale=1e15, **TINY)


@pytest.mark.parametrize(
    "flags",
    ["--setting huge", "--architecture wide", "--held-out 1", "--epochs 0", "--shrink 3"],
)
def test_bad_flags_exit_2(folder, cli, flags):
    result = cli("mnist", folder, *flags.split())
    assert result.code == 2 and result.err.startswith("Error:")


def test_a_file_that_cannot_be_written_is_refused_before_any_work(cli):
    result = cli("mnist", "absent", "--out", "run.nc")
    assert result.code == 2 and "No .nc file" in result.err


def test_a_misspelt_keyword_and_data_without_images_are_refused():
    with pytest.raises(dl.InputError, match="Nearest: 'epochs'"):
        compositional_mnist(epoch=3)
    with pytest.raises(dl.InputError, match="needs images"):
        dl.learn(dl.datasets.compositional(), ConvNet(), epochs=1, rate=0.1)
