extends: base.yaml
description: Do augmented models converge faster, overfit less and end equal? Each variant has the same steps.
variants:
  none: {}
  reverse: {augment.features: [{use: reverse, probability: 0.5}]}
  dihedral 8, labels follow: {augment.features: [{use: dihedral, labels: follow}]}
  dihedral 8, labels kept: {augment.features: [{use: dihedral, labels: keep}]}
  crop: {augment.features: [{use: crop, seconds: [1, 4]}]}
  rotate: {augment.features: [{use: rotate, degrees: [-10, 10], probability: 0.5}]}
  stretch: {augment.features: [{use: stretch, factor: [0.8, 1.25], probability: 0.5}]}
  scale: {augment.features: [{use: scale, factor: [0.9, 1.1], probability: 0.5}]}
  pitch shift: {augment.features: [{use: pitch_shift, semitones: [-3, 3]}]}
