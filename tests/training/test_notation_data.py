"""The material and the recipe of the network that writes scores."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright import InputError, Key, Metre, Notes, Performance, Registry, TimeSignature
from notewright.networks.runtime import NoteModel
from notewright.performance import LEFT_HAND, ORNAMENTS, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.scores.library import read_scores, read_songs
from notewright_plugins.lib.scores.table import Mark, has
from notewright_plugins.lib.tagger.classes import COUNTS, SIGNATURES, TICKS, VALUES, Role
from notewright_plugins.pretrained import hands, notation

KERN = ["**kern\t**kern", "*k[b-]\t*k[b-]", "*M3/8\t*M3/8", "8r\t8g"]


@pytest.fixture(scope="module")
def dataset():
    return Registry().create("dataset", "scores")


def test_humdrum_is_read_in_the_longer_notes_of_its_family(tmp_path):
    bar = ["=\t=", ".\t8qa", "4.GG\t8.b-t", ".\t16cc#'", ".\t8dd; 8ff"]
    (tmp_path / "piece.krn").write_text("\n".join([*KERN, *bar * 12, "*-\t*-"]))
    (tmp_path / "broken.krn").write_text("**kern\t**kern\n4c")
    [(name, rows)] = read_scores(tmp_path).items()
    assert (name, str(SIGNATURES[rows["signature"][0]]), set(rows["fifths"])) == ("piece", "3/4", {-1})
    assert rows[["start", "place", "length", "pitch", "spelling", "hand", "grace"]][:7].tolist() == [
        (0, 2, 1, 67, 1, RIGHT_HAND, 0),
        (1, 0, UNKNOWN, 69, 3, RIGHT_HAND, 1),
        (1, 0, 3, 43, 1, LEFT_HAND, 0),
        (1, 0, 1.5, 70, -2, RIGHT_HAND, 0),
        (2.5, 1.5, 0.5, 73, 7, RIGHT_HAND, 0),
        (3, 2, 1, 74, 2, RIGHT_HAND, 0),
        (3, 2, 1, 77, -1, RIGHT_HAND, 0),
    ]
    assert ORNAMENTS[rows["ornament"][3]] == "trill"
    assert [np.argmax(has(rows, mark)) for mark in (Mark.STACCATO, Mark.FERMATA)] == [4, 5]


def piece(shift=0.0):
    """Sixteen bars of 4/4 at 120: a tune in quarter notes over broken chords that change with the bar."""
    roots = np.repeat([36, 41, 43, 45] * 4, 8)
    left = [
        (n / 4, n / 4 + 0.25, root + (0, 19, 16, 19, 24, 19, 16, 19)[n % 8]) for n, root in enumerate(roots)
    ]
    notes = Notes.of([*left, *((n / 2, n / 2 + 0.5, 76 + n % 3) for n in range(64))])
    return Performance(notes, hands=(notes.pitch < 76).astype(int)).retimed(shift=shift)


@pytest.mark.parametrize("suffix", [".musicxml", ".mid"])
def test_scores_and_sequences_give_their_bars_hands_and_key(tmp_path, suffix):
    beats, played = np.arange(65) / 2, piece()
    metre = Metre.stated(beats, beats[::4], [(0, TimeSignature())])
    stated = Performance(played.notes, metre=metre, key=Key(-1, stated=True), hands=played.hands)
    stated.save(tmp_path / f"piece{suffix}", **({"split_hands": True} if suffix == ".mid" else {}))
    rows = read_scores(tmp_path)["piece"]
    assert rows["place"].tolist() == (2 * played.notes.onset % 4).tolist()
    assert (rows["hand"].tolist(), set(rows["fifths"])) == (played.hands.tolist(), {-1})


def test_a_song_without_bars_gets_them_from_its_harmony(tmp_path):
    piece(shift=0.79).save(tmp_path / "song.mid", split_hands=True)
    rows = read_songs(tmp_path)["song"]
    assert set(rows["place"][rows["pitch"] < 46]) == {0}
    assert has(rows, Mark.SUNG).tolist() == (rows["pitch"] >= 76).tolist()


def test_a_folder_without_usable_music_is_refused(tmp_path):
    (tmp_path / "short.krn").write_text("\n".join(KERN))
    with pytest.raises(InputError, match="holds no piano music"):
        read_scores(tmp_path)


@given(st.integers(0, 2**32))
def test_the_labels_of_made_up_playing_agree_with_one_another(dataset, seed):
    example = dataset.draw(np.random.default_rng(seed), 96)
    labels, notes = Registry().create("labeler", "notation")(example), example.performance.notes
    assert np.isfinite(Registry().create("extractor", "context")(example.performance)).all()
    assert (notes.release > notes.onset).all()
    assert (np.diff(example.performance.pedal.ravel()) > 0).all()
    spelt = labels["alter"] != UNKNOWN
    assert np.isin((notes.pitch - labels["alter"] + 2)[spelt] % 12, [0, 2, 4, 5, 7, 9, 11]).all()
    # From one written note to the next, the gaps lead to its place in the bar.
    written = np.flatnonzero(labels["role"] == Role.WRITTEN)
    counts = [COUNTS[count] for count in labels["count"][written]]
    places = (
        np.array([TICKS * signature.quarters_per_beat * beat for signature, beat in counts])
        + labels["phase"][written]
    )
    gaps, bar = VALUES[labels["gap"][written[1:]]], TICKS * counts[0][0].quarters_per_bar
    assert np.mean((places[:-1] + gaps) % bar == places[1:]) > 0.85


@pytest.mark.parametrize(("folder", "names"), [(notation(), ("gap", "count", "hand")), (hands(), ("hand",))])
def test_a_shipped_graph_agrees_with_its_weights(dataset, folder, names):
    tunes = [example.performance for example in dataset.splits().test.values()][:4]
    models = [NoteModel(folder, runtime=runtime) for runtime in ("fastest", "keras")]
    graph, keras = ([model.predict(tune) for tune in tunes] for model in models)
    for name in names:
        ours, theirs = (np.concatenate([one[name].argmax(axis=1) for one in side]) for side in (graph, keras))
        assert np.mean(ours == theirs) > 0.95


@pytest.mark.parametrize(
    "back_end",
    ["jax", pytest.param("torch", marks=pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch"))],
)
def test_the_recipe_trains_on_made_up_tunes_alone(back_end, start_engine, dataset, tmp_path):
    (tmp_path / "recipe.yaml").write_text(
        "{task: notes, dataset: scores, extractor: context, labeler: notation,"
        " model: {use: notation, width: 16, layers: [1, 1]},"
        " train: {epochs: 2, steps_per_epoch: 12, batch_size: 8, clip_notes: 48, learning_rate: 0.01}}"
    )
    process = start_engine("run", tmp_path / "recipe.yaml", "-o", tmp_path / "run", KERAS_BACKEND=back_end)
    assert process.wait(200) == 0, process.stderr.read()
    example = dataset.splits().test["tune 1"]
    graph, keras = (
        NoteModel(tmp_path / "run", runtime=runtime).predict(example.performance)
        for runtime in ("float", "keras")
    )
    assert graph["count"] == pytest.approx(keras["count"], abs=1e-3)
    assert np.mean(graph["hand"].argmax(axis=1) == example.annotations["written"]["hand"]) > 0.8
