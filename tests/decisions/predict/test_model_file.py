import hashlib
import io
import json
import pickle
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from perfkit import Model, fit
from perfkit.decisions.predict import card as card_document
from perfkit.decisions.predict.archive import arrays_of, entries_of, pack
from perfkit.engine.compute import MemoryCache, Runner
from perfkit.engine.score import effective_members, score_runs
from perfkit.errors import PerfkitError
from perfkit.models.members import fit_member
from perfkit.models.settings import MODEL_TITLES, PRESETS, ModelSettings
from perfkit.models.training_set import TrainingSet
from perfkit.models.weighing import inner_cv_errors, weights_of
from perfkit.runs import build_runs
from perfkit.runs.examples import example_source, simulate
from perfkit.settings import Settings
from perfkit.tables.reading import read
from perfkit.version import __version__

FORMAT1 = Path(__file__).parents[2] / "migrations" / "format1"


def edited(model, change):
    """The model's file, after `change(document, arrays)`."""
    entries = entries_of(model.to_bytes())
    document, arrays = json.loads(entries["model.json"]), arrays_of(entries)
    change(document, arrays)
    return pack(arrays, {"model.json": json.dumps(document)})


def with_entry(model, name, content, compression=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for entry, data in (entries_of(model.to_bytes()) | {name: content}).items():
            archive.writestr(entry, data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "settings", [*(ModelSettings(model=name) for name in MODEL_TITLES), PRESETS["naive"]], ids=repr
)
def test_a_saved_model_predicts_as_the_families_that_scoring_fits(settings, tmp_path):
    fit(simulate(), Settings(model=settings)).save(tmp_path / "model")
    runs = build_runs(read([example_source()]))
    training = TrainingSet(runs.x, runs.y, runs.group_codes, runs.is_config)
    x = np.tile(runs.x, (30, 1)) * np.random.default_rng(0).lognormal(0, 0.5, (1200, runs.x.shape[1]))
    x = np.vstack([runs.x, x])
    members = effective_members(runs, settings)
    weights = weights_of([inner_cv_errors(member, [training], lambda: None)[0] for member in members])
    expected = np.average([fit_member(member, [training])[0].predict(x) for member in members], axis=0, weights=weights)
    np.testing.assert_allclose(Model.load(tmp_path / "model").predict_log(x), expected, rtol=1e-9, atol=1e-10)


def test_every_field_of_the_card_is_stored(model):
    """If this fails, list the new field in card_document.py, and say there what older files mean."""
    card = model.card
    for part, keys in [
        (card, card_document.CARD_KEYS),
        (card.target, card_document.TARGET_KEYS),
        (card.features[0], card_document.FORMULA_KEYS),
        (card.held_out[0], card_document.HELD_OUT_KEYS),
    ]:
        assert {field.name for field in fields(part)} == set(keys)


def test_the_file_is_the_same_bytes_every_time(model):
    assert fit(simulate()).to_bytes() == model.to_bytes() == Model.from_bytes(model.to_bytes()).to_bytes()


def test_the_file_is_plain_and_records_where_it_came_from(tmp_path):
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    model = fit(tmp_path / "runs.csv")
    with np.load(io.BytesIO(model.to_bytes()), allow_pickle=False) as saved:
        document = json.loads(saved["model.json"])
        assert {saved[name].dtype.kind for name in saved.files if name != "model.json"} == {"f", "i", "b"}
    score = score_runs(Runner(cache=MemoryCache()), build_runs(read([example_source()])), ModelSettings())
    assert document["perfkit_model"] == 2
    assert document["data_sha256"] == hashlib.sha256(example_source().data).hexdigest()
    assert dict(document["versions"])["perfkit"] == __version__
    assert dict(document["roles"])["PAPI_TOT_CYC"] == "cycles"
    assert document["settings"]["model"]["model"] == "blend"
    assert [app["error_pct"] for app in document["held_out"]] == score.per_app.tolist()


def test_a_changed_or_lost_byte_is_refused_or_harmless():
    content = (FORMAT1 / "ridge.perfkit").read_bytes()
    whole, refused = Model.from_bytes(content).to_bytes(), 0
    random = np.random.default_rng(0)
    for place in [*range(60), *random.integers(len(content), size=300), *range(len(content) - 300, len(content))]:
        with pytest.raises(PerfkitError):
            Model.from_bytes(content[:place])
        try:
            flipped = content[:place] + bytes([content[place] ^ 1 << random.integers(8)]) + content[place + 1 :]
            assert Model.from_bytes(flipped).to_bytes() == whole
        except PerfkitError:
            refused += 1
    assert refused > 300


def put(name, value):
    return lambda document, arrays: arrays[name].__setitem__((0,) * arrays[name].ndim, value)


def state(**values):
    return lambda document, arrays: document.update(values)


@pytest.mark.parametrize(
    "change",
    [
        put("1/forest/left", 0),  # a loop
        put("1/forest/right", 10**6),
        put("1/forest/input", 999),
        put("1/forest/input", -1),
        put("0/nets/w1", np.nan),
        put("0/features/sd", 0),
        put("0/features/kept", False),
        lambda document, arrays: arrays.pop("2/kernels/weights"),
        lambda document, arrays: arrays.update({"0/nets/b1": arrays["0/nets/b1"][:, 1:]}),
        lambda document, arrays: arrays.update({"1/forest/left": arrays["1/forest/left"].astype(float)}),
        lambda document, arrays: document.pop("target"),
        lambda document, arrays: document["inputs"].pop(),
        lambda document, arrays: document["members"][0].update(kind="os.system"),
        lambda document, arrays: document["settings"]["model"].update(seeds=-1),
        state(members=[]),
        state(roles=[]),
        state(half_widths=[]),
        state(peak_ghz=float("nan")),
        state(peak_ghz=0.0),
        state(target={"name": "app", "kind": "other"}),
        state(perfkit_model="1"),
        put("0/order/columns", 999),
        put("4/base/costs/least", 0),
        lambda document, arrays: document["members"][0].update(weight=-1.0),
    ],
)
def test_a_file_that_does_not_hang_together_is_damaged(model, change):
    with pytest.raises(PerfkitError, match=r"m\.perfkit is damaged"):
        Model.from_bytes(edited(model, change), "m.perfkit")


def test_arrays_are_never_unpickled_inflated_or_believed_about_their_size(model):
    objects, huge = io.BytesIO(), io.BytesIO()
    np.save(objects, np.array([{}]), allow_pickle=True)
    np.lib.format.write_array_header_1_0(huge, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    for content, why in [
        (with_entry(model, "0/nets/w1.npy", objects.getvalue()), "not an array of numbers"),
        (with_entry(model, "0/nets/w1.npy", huge.getvalue()), "not of the size"),
        (with_entry(model, "zeros.npy", bytes(10**6), zipfile.ZIP_DEFLATED), "repacked"),
        (pickle.dumps({"model": 1}), "not a perfkit model"),
        (example_source().data, "not a perfkit model"),
        (b"", "not a perfkit model"),
    ]:
        with pytest.raises(PerfkitError, match=why):
            Model.from_bytes(content)


@pytest.mark.parametrize("change", [state(perfkit_model=3), state(versions=[["perfkit", "99.0.0"]], unheard_of=1)])
def test_a_newer_release_is_named_as_the_cause(model, change):
    with pytest.raises(PerfkitError, match=r"newer perfkit.*Upgrade"):
        Model.from_bytes(edited(model, change))


def test_a_newer_release_of_the_same_format_opens(model):
    opened = Model.from_bytes(edited(model, state(versions=[["perfkit", "99.0.0"]])))
    assert replace(opened.card, versions=model.card.versions) == model.card
