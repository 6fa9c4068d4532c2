extends: base.yaml
description: White noise on half of the training clips, at three signal-to-noise ratios. The test audio is clean.
variants:
  polyphony, none: {}
  polyphony, 60 dB: {augment.audio: &faint [{use: noise, colour: white, snr_db: 60, probability: 0.5}]}
  polyphony, 30 dB: {augment.audio: &plain [{use: noise, colour: white, snr_db: 30, probability: 0.5}]}
  polyphony, 5 dB: {augment.audio: &loud [{use: noise, colour: white, snr_db: 5, probability: 0.5}]}
  single notes, none: {dataset.music: single_notes}
  single notes, 60 dB: {dataset.music: single_notes, augment.audio: *faint}
  single notes, 30 dB: {dataset.music: single_notes, augment.audio: *plain}
  single notes, 5 dB: {dataset.music: single_notes, augment.audio: *loud}
