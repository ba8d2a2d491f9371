"""`perfkit code train` and `perfkit code test`."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.dataflow import MARKS
from perfkit.decisions.code.training import Training, evaluate
from tests.decisions.code.programs import write_ir

pytestmark = pytest.mark.code


def run(*words):
    return CliRunner().invoke(main, ["code", *map(str, words)], catch_exceptions=False)


def train(code, folder, *options):
    return run("train", code, "--analysis", "dominance", "--run", folder, *options)


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return write_ir(tmp_path_factory.mktemp("code"))


@pytest.fixture(scope="module")
def trained(code, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert train(code, folder, "--epochs", 3).exit_code == 0
    return folder


def test_a_run_that_was_stopped_within_an_epoch_resumes_to_the_same_bytes(code, trained, tmp_path):
    training = Training(Corpus.of_paths([code]), tmp_path, "dominance")
    training.epoch()
    ticks = iter(range(1))
    with pytest.raises(StopIteration):
        training.epoch(lambda: next(ticks))
    assert "--resume" in train(code, tmp_path).stderr
    assert (
        "--analysis dominance" in run("train", code, "--analysis", "reachability", "--run", tmp_path, "--resume").stderr
    )
    assert train(code, tmp_path, "--epochs", 3, "--resume").exit_code == 0
    assert {f.name: f.read_bytes() for f in tmp_path.iterdir()} == {f.name: f.read_bytes() for f in trained.iterdir()}


def test_the_best_epoch_is_tested_on_programs_set_aside(code, trained):
    setup = json.loads((trained / "setup.json").read_text())
    assert sorted(setup["training"] + setup["validation"] + setup["test"]) == [f"p{n}" for n in range(5)]
    tested = json.loads(run("test", code, "--run", trained, "--json").stdout)
    assert (tested["analysis"], tested["programs"], tested["program_names"]) == ("dominance", 1, setup["test"])
    assert tested["epoch"] == pd.read_csv(trained / "log.csv").set_index("epoch")["f1"].idxmax()
    assert tested["f1"] * (tested["precision"] + tested["recall"]) == pytest.approx(
        2 * tested["precision"] * tested["recall"]
    )


def test_a_renamed_copy_of_a_training_program_is_never_tested_on(code, trained, tmp_path):
    seen = json.loads((trained / "setup.json").read_text())["training"][0]
    shutil.copytree(code / seen, tmp_path / "renamed")
    assert "that is new to the run" in run("test", tmp_path, "--run", trained).stderr
    write_ir(tmp_path, programs=2, first_seed=900)
    assert list(evaluate(Corpus.of_paths([tmp_path]), trained).programs) == ["p900", "p901"]


def test_the_vocabulary_is_the_training_programs(tmp_path):
    code = write_ir(tmp_path / "code")
    for number, opcode in enumerate(["shl", "lshr", "ashr", "udiv", "sdiv"]):
        file = code / f"p{number}" / "main.ll"
        file.write_text(file.read_text().replace("xor", opcode))
    setup = Training(Corpus.of_paths([code]), tmp_path / "run", "reachability").setup
    own = {
        f"p{n}"
        for n, opcode in enumerate(["shl", "lshr", "ashr", "udiv", "sdiv"])
        if f"{opcode}.i32" in setup.vocabulary
    }
    assert own == set(setup.training)


def test_no_label_travels_further_than_max_steps(code, tmp_path):
    corpus = Corpus.of_paths([code])
    furthest = []
    for steps in 2, None:
        training = Training(corpus, tmp_path / str(steps), "reachability", max_steps=steps)
        model = training.model
        examples = [one for batch in model.batches(corpus, training._training) for one in batch]
        furthest.append(max(model.analysis.steps(one.function, one.root).max() for one in examples))
    assert furthest[0] <= 2 < furthest[1]


def test_padding_changes_no_answer(code, trained):
    corpus = Corpus.of_paths([code])
    model = evaluate(corpus, trained).model
    batch = next(model.batches(corpus, corpus.programs["p0"]))
    assert len({len(one.labels) for one in batch}) > 1
    together = model.net._logits(*model.inputs(batch)).detach().cpu().numpy()
    for row, one in zip(together, batch, strict=True):
        alone = model.net._logits(*model.inputs([one])).detach().cpu().numpy()[0]
        np.testing.assert_allclose(row[: len(alone)], alone, atol=1e-4)


def test_the_lstm_learns_to_beat_the_simple_rule(tmp_path):
    corpus = Corpus.of_paths([write_ir(tmp_path / "code", functions=120)])
    training = Training(corpus, tmp_path / "run", "reachability")
    for _ in range(5):
        training.epoch()
    tested = evaluate(corpus, tmp_path / "run")
    assert tested.f1 > tested.baseline_f1 + 0.1


def test_a_jump_carries_news_to_where_it_lands(code, trained):
    """An LSTM alone forgets on the way, so the answer there would not change."""
    net = evaluate(Corpus.of_paths([code]), trained).model.net
    tokens, plain = np.zeros(400, np.intp), np.zeros((400, MARKS), np.float32)
    rooted = plain.copy()
    rooted[0, 0] = 1

    def change_at_the_end(jumps):
        logits = net._logits([tokens] * 2, [plain, rooted], [np.array(jumps, np.intp).reshape(-1, 2)] * 2)
        return abs((logits[0, -1] - logits[1, -1]).item())

    assert change_at_the_end([(0, 399)]) > 100 * max(1e-7, change_at_the_end([]))


@pytest.mark.parametrize(
    ("name", "content"), [("best.npz", pickle.dumps({"weights": 1})), ("best.npz", b""), ("setup.json", b"[1]")]
)
def test_a_damaged_run_is_refused(code, trained, tmp_path, name, content):
    shutil.copytree(trained, tmp_path / "run")
    (tmp_path / "run" / name).write_bytes(content)
    result = run("test", code, "--run", tmp_path / "run")
    assert result.exit_code == 2
    assert name in result.stderr


def test_too_few_programs_and_a_folder_of_other_files_are_refused(code, tmp_path):
    assert "This code has 1." in train(code / "p0", tmp_path).stderr
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds other files" in train(code, tmp_path).stderr
