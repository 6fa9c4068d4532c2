import shutil

import numpy as np
import pytest
import soundfile
from PIL import Image

from notewright import Notes, Performance
from notewright.io.midi import encode_midi
from notewright.recipe import load_recipe
from notewright.training.frames.preview import EXAMPLES, write_preview


@pytest.fixture
def recipe(record, tmp_path):
    """A rising scale in the first half of each clip."""
    tones = [
        (clip * 4.096 + n / 2, clip * 4.096 + n / 2 + 0.4, 60 + 4 * n) for clip in (0, 1) for n in range(4)
    ]
    (tmp_path / "pairs").mkdir()
    for name in "abc":
        shutil.copy(record(tones, 8.3), tmp_path / "pairs" / f"{name}.wav")
        (tmp_path / "pairs" / f"{name}.mid").write_bytes(encode_midi(Performance(Notes.of(tones))))
    return {
        "dataset": {"use": "folder", "path": str(tmp_path / "pairs")},
        "extractor": {"use": "dft"},
        "labeler": {"use": "mnpm"},
        "model": {"use": "model_a"},
        "decoder": {"use": "threshold"},
    }


def labelled_quarters(path):
    """Which quarters of a picture's width hold anything blue."""
    red, _, blue = np.asarray(Image.open(path).convert("RGB"), int).transpose(2, 0, 1)
    columns = np.flatnonzero((blue - red > 100).any(axis=0))
    return (np.bincount(4 * columns // red.shape[1], minlength=4) > 100).tolist()


@pytest.mark.parametrize("bins", ["pitch", "linear"])
def test_even_a_rare_augmenter_is_shown_and_heard_with_its_labels(recipe, tmp_path, bins):
    recipe["extractor"]["bins"] = bins
    recipe["augment"] = {"audio": [{"use": "reverse", "probability": 0.01}]}
    paths = write_preview(load_recipe(recipe), tmp_path / "out")
    assert sorted(paths) == sorted((tmp_path / "out").iterdir())
    assert len(paths) == 3 * EXAMPLES
    picture, before, after = paths[:3]
    assert labelled_quarters(picture) == [True, False, False, True]
    assert np.array_equal(soundfile.read(before)[0][::-1], soundfile.read(after)[0])


def test_an_experiment_is_previewed_by_the_variants_that_augment(recipe, tmp_path):
    recipe["variants"] = {"none": {}, "reversed": {"augment": {"features": [{"use": "reverse"}]}}}
    paths = write_preview(load_recipe(recipe | {"seeds": [0, 1]}), tmp_path / "out")
    assert [(path.name.split("-")[0], path.suffix) for path in paths] == [("reversed", ".png")] * EXAMPLES
    assert labelled_quarters(paths[0]) == [True, False, False, True]
