"""Times what users call from Python, at a usual size and at ten times that. Nothing should grow faster."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from notewright import (
    Audio,
    AudioExample,
    FeatureExample,
    Performance,
    Registry,
    Transcriber,
    evaluate,
    read,
    read_midi,
)
from notewright.io.audio import encode_audio
from notewright.io.midi import encode_midi
from notewright_plugins.lib.rendering.bank import load_bank
from notewright_plugins.lib.rendering.compose import polyphony
from notewright_plugins.lib.rendering.piano import play

RATE, USUAL_SECONDS, USUAL_NOTES = 16000, 60, 5000
registry = Registry()


def jobs(scale: int, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    rng, seconds = np.random.default_rng(0), USUAL_SECONDS * scale
    played = polyphony(rng, seconds)
    render = partial(play, played, load_bank(()), rng, seconds * RATE)
    audio: Audio = render()
    yield "render", render
    for model in registry.components("pretrained"):
        transcriber = Transcriber(model)
        yield f"transcribe an array, {model}", partial(transcriber.transcribe, audio)
    yield "extractor dft, linear", partial(registry.create("extractor", "dft", bins="linear"), audio)
    yield "extractor dft, pitch", partial(extractor := registry.create("extractor", "dft"), audio)
    features, labels = extractor(audio), {}
    for name in ("piano", "mnpm"):
        label = partial(registry.create("labeler", name), played, features.grid, len(features.values))
        labels = label()
        yield f"labeler {name}", label
    examples = {"audio": AudioExample(audio, played), "features": FeatureExample(features, labels)}
    for name in registry.components("augmenter"):
        augmenter = registry.create("augmenter", name)
        for stage in getattr(augmenter, "stages", examples):
            yield f"augmenter {name}, {stage}", partial(augmenter, examples[stage], rng)

    (folder / "piece.wav").write_bytes(encode_audio(audio, ".wav"))
    heard = transcriber.transcribe(folder / "piece.wav")

    def save(name: str) -> Path:
        # With other notes each time, since the network's outputs for the last ones are kept.
        return heard.select(rng.random(len(heard.notes)) > 0.01).save(folder / f"out.{name}", force=True)

    for name in registry.components("writer"):
        yield f"writer {name}, with its analysers", partial(save, name)

    for name in registry.components("reader"):
        yield f"reader {name}", partial(read, folder / f"out.{name}", registry=registry)

    long = polyphony(rng, USUAL_NOTES * scale / 8)
    midi = folder / "long.mid"
    midi.write_bytes(encode_midi(Performance(long.notes[: USUAL_NOTES * scale], long.pedal)))
    yield f"read MIDI, {USUAL_NOTES:,} notes", partial(read_midi, midi)
    yield f"evaluate, {USUAL_NOTES:,} notes", partial(evaluate, midi, midi)


def milliseconds(job: Callable[[], object]) -> float:
    """The best of up to five runs, of which the first may also import."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return 1000 * min(times)


def main() -> None:
    print(
        f"| work, on {USUAL_SECONDS} s of music | ms | ms at ten times the size | growth |\n|---|---|---|---|"
    )
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        for (name, small), (_, large) in zip(jobs(1, Path(one)), jobs(10, Path(other)), strict=True):
            usual, tenfold = milliseconds(small), milliseconds(large)
            print(f"| {name} | {usual:.1f} | {tenfold:.1f} | {tenfold / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main()
