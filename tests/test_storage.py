import copy
import json
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from reference import mixed_table

import leafwise as lw
from leafwise.atomic_write import write_atomically


@pytest.fixture
def saved(tmp_path):
    lw.Tree.cart(max_depth=3).fit(mixed_table(0, 200), "y").save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("learner", [lw.Tree(), lw.Tree(multiway=True), lw.Tree.cart()])
def test_a_model_comes_back_whole(tmp_path, classes, learner):
    day = pl.date(2024, 1, 1) + pl.duration(days="steps")
    frame = mixed_table(0, 600, classes).with_columns(steps=day)
    model = learner.fit(frame, "y")
    model.save(tmp_path / "a.json")
    loaded = lw.load(tmp_path / "a.json")
    new = mixed_table(1, 200, classes, letters="abcxyz").with_columns(steps=day)
    assert_frame_equal(loaded.score(new), model.score(new), check_exact=True)
    assert loaded.schema == model.redact().schema
    assert str(loaded) == str(model)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not complete JSON"),
        (lambda text: "", "not complete JSON"),
        (lambda text: "[1]", "not a Leafwise model"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "Upgrade Leafwise"),
        (lambda text: text.replace('"blank": false', '"blank": true'), "overlap"),
        (lambda text: text.replace('"parent": 1', '"parent": 40'), "broken"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(lw.InputError, match=message):
        lw.load(saved)


def test_any_one_change_is_refused_or_harmless(saved):
    original, rng, rows = json.loads(saved.read_text()), random.Random(0), mixed_table(1, 20)
    refused = 0
    for _ in range(400):
        holder = content = copy.deepcopy(original)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, 0, 10**30, 1e308, "", "date", "category", [], {}, True])
        saved.write_text(json.dumps(content))
        try:
            model = lw.load(saved)
            assert len(model.score(rows)) == 20
            assert "segment" in str(model)
        except lw.InputError:
            refused += 1
    assert refused > 250


def test_a_failed_write_leaves_what_was_there(tmp_path):
    (tmp_path / "out.csv").write_text("old")

    def fail():
        with write_atomically(tmp_path / "out.csv") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(lw.InputError, match="No space left"):
        fail()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]
