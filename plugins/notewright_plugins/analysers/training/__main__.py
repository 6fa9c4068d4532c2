"""Trains the beat and hand networks from folders of MIDI scores. See docs/rhythm.md."""

import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from notewright.arrays import Rng
from notewright.errors import InputError, NotewrightError, OutputError
from notewright.io.files import find_midi_files, write_atomically
from notewright_plugins.analysers.network import open_network
from notewright_plugins.analysers.rhythm.outputs import CLASSES
from notewright_plugins.analysers.training.barring import with_bars
from notewright_plugins.analysers.training.examples import Example, beats_example, hands_example
from notewright_plugins.analysers.training.figuration import with_figuration
from notewright_plugins.analysers.training.scores import GriddedPiece, is_held_out, read_score
from notewright_plugins.analysers.training.tunes import simple_tune

_FEWEST_NOTES = 32
_STAGES = (1, 4, 1)
_LAST_RATE = 8e-4
_UNBARRED_SHARE = 0.6
_FIGURED_SHARE = 0.3
_TUNE_SHARE = 0.15


def train_beats(
    barred: Sequence[GriddedPiece], unbarred: Sequence[GriddedPiece], steps: int, rng: Rng
) -> bytes:
    """The ONNX model. It learns from the barred scores, then bars and adds the others, then adds tunes."""
    from notewright_plugins.analysers.training.fit import build, export, fit

    pick = _picker(barred, rng)
    features = beats_example(pick(), rng).features.shape[1]
    model = build(features, CLASSES, width=64, dilations=(1, 2, 3, 4, 6, 8, 12, 16, 24), memory=64)
    first_steps, second_steps, last_steps = (max(steps * part // sum(_STAGES), 1) for part in _STAGES)
    fit(model, lambda: beats_example(pick(), rng), first_steps, rng)

    network = open_network(export(model))
    labelled = [found for score in unbarred if (found := with_bars(score, network))]
    print(f"Found bars in {len(labelled)} of {len(unbarred)} scores.", file=sys.stderr)

    def draw() -> Example:
        score = (
            labelled[rng.integers(len(labelled))] if labelled and rng.random() < _UNBARRED_SHARE else pick()
        )
        return beats_example(with_figuration(score, rng) if rng.random() < _FIGURED_SHARE else score, rng)

    def draw_with_tunes() -> Example:
        return beats_example(simple_tune(rng), rng) if rng.random() < _TUNE_SHARE else draw()

    fit(model, draw, second_steps, rng)
    fit(model, draw_with_tunes, last_steps, rng, peak_rate=_LAST_RATE)
    return export(model)


def train_hands(scores: Sequence[GriddedPiece], steps: int, rng: Rng) -> bytes:
    """The ONNX model, from scores that have hands."""
    from notewright_plugins.analysers.training.fit import build, export, fit

    pick = _picker(scores, rng)
    features = hands_example(pick(), rng).features.shape[1]
    model = build(features, {"hand": 2}, width=40, dilations=(1, 2, 3, 5, 8, 13, 1))
    fit(model, lambda: hands_example(pick(), rng), steps, rng)
    return export(model)


def _picker(scores: Sequence[GriddedPiece], rng: Rng) -> Callable[[], GriddedPiece]:
    """Long pieces come up more often than short ones, but less than in proportion."""
    weights = np.sqrt([len(score.written.notes) for score in scores])
    return lambda: scores[rng.choice(len(scores), p=weights / weights.sum())]


def _read(paths: Sequence[Path]) -> list[GriddedPiece]:
    scores = []
    for path in paths:
        try:
            scores.append(read_score(path))
        except InputError as error:
            print(f"{error} It is left out.", file=sys.stderr)
    return [score for score in scores if len(score.written.notes) >= _FEWEST_NOTES]


def main(
    scores: Annotated[Path, typer.Argument(help="MIDI with true time signatures; two tracks are two hands.")],
    out: Annotated[Path, typer.Option(help="The folder for beats.onnx and hands.onnx.")],
    unbarred: Annotated[
        list[Path] | None, typer.Option(help="MIDI on a grid whose bars are unknown.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A pattern of file names to leave out.")] = None,
    beat_steps: Annotated[int, typer.Option(min=0, help="0 skips the beat network.")] = 12_000,
    hand_steps: Annotated[int, typer.Option(min=0, help="0 skips the hand network.")] = 6_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Trains the networks of the `beats` and `hands` analysers. One in eight of SCORES is held out."""

    def files(folder: Path) -> list[Path]:
        paths = find_midi_files(folder)
        return [path for path in paths if not any(fnmatch(path.name, pattern) for pattern in exclude or ())]

    beats_file, hands_file = out / "beats.onnx", out / "hands.onnx"
    for path, steps in ((beats_file, beat_steps), (hands_file, hand_steps)):
        if steps and path.exists():
            raise OutputError(f"{path}: exists already. Remove it, or choose another folder.")
    known = _read([path for path in files(scores) if not is_held_out(path)])
    barred = [score for score in known if score.pulse is not None]
    two_handed = [score for score in known if score.written.hands is not None]
    if beat_steps and not barred:
        raise InputError(f"{scores}: has no score with a time signature to learn from. Add some.")
    if hand_steps and not two_handed:
        raise InputError(f"{scores}: has no score with two tracks. Add some, or pass --hand-steps 0.")

    from notewright.networks.backend import keras

    if beat_steps:
        keras.utils.set_random_seed(seed)
        others = _read([path for folder in unbarred or () for path in files(folder)])
        write_atomically(beats_file, train_beats(barred, others, beat_steps, np.random.default_rng(seed)))
    if hand_steps:
        keras.utils.set_random_seed(seed)
        write_atomically(hands_file, train_hands(two_handed, hand_steps, np.random.default_rng(seed)))


if __name__ == "__main__":
    try:
        typer.run(main)
    except NotewrightError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
