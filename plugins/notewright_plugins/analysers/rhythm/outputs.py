"""What the beat network says of each chord: four choices among classes."""

import numpy as np

from notewright_plugins.analysers.rhythm.features import BAR_LENGTHS

PHASES = 24
"""Where in the beat the chord falls, in equal steps. Phase 0 is on the beat."""

PERIODS_S = np.geomspace(0.16, 5.12, 41)
"""How long the beat is."""

COUNTS = tuple((beats, count) for beats in BAR_LENGTHS for count in range(beats))
"""How many beats the bar has, and which of them the chord falls in."""

DOWNBEATS = [index for index, (_, count) in enumerate(COUNTS) if count == 0]

CLASSES = {"phase": PHASES, "period": len(PERIODS_S), "count": len(COUNTS), "compound": 2}
