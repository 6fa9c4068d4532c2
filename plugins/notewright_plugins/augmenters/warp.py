"""Resampling of features and their labels as one picture."""

from dataclasses import replace

import numpy as np

from notewright import FeatureExample
from notewright.arrays import Array


def warp(example: FeatureExample, to_source: Array) -> FeatureExample:
    """Each cell takes the value that lay at `to_source @ (frame, bin)`, both counted from the centre.

    Silence comes in from outside. Labels are interpolated as features are: taking the nearest cell would
    drop a note that falls between two bins.
    """
    from scipy.ndimage import affine_transform

    features = example.features
    centre = (np.array(features.values.shape[:2]) - 1) / 2
    offset = centre - to_source @ centre

    def resampled(plane: Array, outside: float) -> Array:
        result: Array = affine_transform(
            plane, to_source, offset, order=1, mode="grid-constant", cval=outside
        )
        return result

    channels = [resampled(plane, features.silence) for plane in np.unstack(features.values, axis=-1)]
    labels = {name: resampled(label, 0) for name, label in example.labels.items()}
    return FeatureExample(replace(features, values=np.stack(channels, axis=-1)), labels)
