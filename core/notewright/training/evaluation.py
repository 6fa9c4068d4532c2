"""A run's test sets: checked before training, and scored after it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from notewright.components import Pair, Splits
from notewright.errors import InputError
from notewright.inference.level import standardised
from notewright.inference.transcriber import Transcriber
from notewright.io.audio import read_audio
from notewright.io.midi import read_midi
from notewright.metrics import mean_scores, score
from notewright.training.alignment import misalignment, warn_of
from notewright.training.overlap import without_overlap
from notewright.training.results import SHOWN_SCORES


def checked(tests: Splits, title: str, learned: Sequence[Pair], rate: int) -> Splits:
    """Without the test pairs that repeat one of `learned`.

    Training never reads test pairs, so a bad one would show only at the end, or only as a low score.
    """
    if not tests.test:
        raise InputError(f"{title} test split is empty. Give it more pairs.")
    if not tests.rendered:
        for pair in tests.test:
            audio = standardised(read_audio(pair.audio, rate, 1))
            warn_of(pair, misalignment(audio, read_midi(pair.midi)))
    if not (tests := without_overlap(tests, learned)).test:
        raise InputError(f"{title} test split holds only recordings that training uses too. Give it others.")
    return tests


def test_scores(transcriber: Transcriber, main: Splits, further: Mapping[str, Splits]) -> dict[str, Any]:
    """Those of the `main` test split, with the `further` ones under `evaluate`."""

    def scores(splits: Splits) -> dict[str, Any]:
        return _scores(transcriber, splits.test) | {"test_audio": "rendered" if splits.rendered else "real"}

    return scores(main) | {"evaluate": {name: scores(splits) for name, splits in further.items()}}


def validation_score(transcriber: Transcriber, pairs: Sequence[Pair]) -> float:
    """The mean of the F1 scores that a run shows, in percent."""
    scores = _scores(transcriber, pairs)
    return fmean(scores[name] for name in SHOWN_SCORES)


def _scores(transcriber: Transcriber, pairs: Sequence[Pair]) -> dict[str, Any]:
    true = [read_midi(pair.midi) for pair in pairs]
    found = [transcriber.transcribe(pair.audio) for pair in pairs]
    files = {pair.name: score(*sides) for pair, *sides in zip(pairs, true, found, strict=True)}
    # With no pedal at all on one side, the score would only be the share of the pieces that have none.
    pedalled = all(any(len(one.pedal) for one in side) for side in (true, found))
    left_out = {} if pedalled else {"pedal": None}
    return {
        **mean_scores(files.values()),
        **left_out,
        "files": {name: scores | left_out for name, scores in files.items()},
    }
