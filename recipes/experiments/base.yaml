extends: ../piano_modelB.yaml
description: What the experiments share. Model B for about a minute on three minutes of music, with no augmenter.
seeds: [0, 1, 2]
dataset: {pieces: 22, validation_pieces: 6, test_pieces: 10}
augment: {}
train: {epochs: 15, steps_per_epoch: 48, batch_size: 4, learning_rate: 7e-3, weight_decay: 0, keep: last}
