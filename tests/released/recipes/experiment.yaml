extends: tiny
description: Every section that 0.1.0 had.
seeds: [0, 1]
evaluate: {chords: {use: rendered, music: chords}}
variants:
  plain: {augment: {}}
  piano: {labeler: piano, model: piano, decoder: onsets, train.start_from: piano-fast}
