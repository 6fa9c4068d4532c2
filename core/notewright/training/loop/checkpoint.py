"""Everything that an interrupted training needs in order to go on."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from notewright.arrays import Array
from notewright.io.files import staged

_log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    """`history` has a row for each finished epoch. `state` is the network's and the optimiser's variables."""

    history: list[dict[str, Any]] = field(default_factory=list)
    state: list[Array] = field(default_factory=list)
    kept_weights: list[Array] = field(default_factory=list)
    kept_epoch: int = 0

    @classmethod
    def load(cls, path: Path) -> Self:
        """An empty one where there is none, or none that can be read."""
        if not path.exists():
            return cls()
        try:
            with np.load(path, allow_pickle=False) as archive:
                history, kept_epoch, count, total = json.loads(str(archive["facts"]))
                arrays = [archive[f"arr_{index}"] for index in range(total)]
        except Exception:  # A zip file's faults share no error class.
            _log.warning("%s is damaged, so training starts again.", path)
            return cls()
        return cls(history, arrays[:count], arrays[count:], kept_epoch)

    def save(self, path: Path) -> None:
        arrays = [*self.state, *self.kept_weights]
        facts = json.dumps([self.history, self.kept_epoch, len(self.state), len(arrays)])
        with staged(path) as draft:
            np.savez(draft, *arrays, facts=facts)
