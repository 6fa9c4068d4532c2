"""Crop bootstrapping: a random passage of each example."""

from dataclasses import dataclass, replace

from notewright import Audio, AudioExample, FeatureExample
from notewright.arrays import Rng
from notewright.options import Positive, Range


@dataclass(frozen=True)
class Crop:
    """Keeps a passage with a random start and end, of audio or of features.

    seconds: the shortest and the longest passage. An example shorter than both stays whole.
    """

    seconds: Range[Positive] = (2.0, 6.0)

    stages = ("audio", "features")

    def __call__(self, example: AudioExample | FeatureExample, rng: Rng) -> AudioExample | FeatureExample:
        if isinstance(example, AudioExample):
            samples, rate = example.audio.samples, example.audio.rate
            passage = self._draw_passage(len(samples), rate, rng)
            heard = example.performance.excerpt(passage.start / rate, passage.stop / rate)
            return AudioExample(Audio(samples[passage], rate), heard)
        features = example.features
        passage = self._draw_passage(len(features.values), features.grid.frames(1.0), rng)
        labels = {name: label[passage] for name, label in example.labels.items()}
        return FeatureExample(replace(features, values=features.values[passage]), labels)

    def _draw_passage(self, rows: int, rows_per_second: float, rng: Rng) -> slice:
        shortest, longest = (round(min(max(limit * rows_per_second, 1), rows)) for limit in self.seconds)
        length = int(rng.integers(shortest, longest + 1))
        start = int(rng.integers(rows - length + 1))
        return slice(start, start + length)
