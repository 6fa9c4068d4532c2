"""The sound of the strings, on a piano that is chosen, tuned, voiced and regulated at random."""

from typing import Any, NamedTuple

import numpy as np

from notewright import Performance
from notewright.arrays import Array, Rng, decibels_to_gain, namespace
from notewright.instruments import KEYS, LOWEST_KEY
from notewright_plugins.lib.rendering.bank import OVERSAMPLING, VELOCITY_STEP, Bank, read_between
from notewright_plugins.lib.rendering.samples import LEAD_SECONDS, RATE
from notewright_plugins.lib.rendering.signals import log_uniform, sometimes, wander

VELOCITY_EXPONENT = 2.5
_GAIN_AT_70 = 0.045  # which puts ordinary music near the standard level
_HIGHEST_DAMPED_KEY = 67
_SLOW_DAMPING = 5  # a damper leaves a little of the sound, which dies this many times more slowly


class _Strokes(NamedTuple):
    """A value for each note. Times are in seconds and decays in nepers a second; `begin` is a sample."""

    begin: Any
    start: Any
    length: Any
    speed: Any
    attack: Any
    body_gain: Any
    edge_gain: Any
    body_decay: Any
    edge_decay: Any
    released: Any  # on the damper clock
    damping: Any
    undamped_share: Any
    restruck: Any  # after `begin`
    kept: Any  # the share of the vibration that survives the next strike


def loudness(velocity: Any) -> Any:
    """The RMS of a note's attack."""
    return _GAIN_AT_70 * (velocity / 70) ** VELOCITY_EXPONENT


def vibrate(
    performance: Performance, bank: Bank, rng: Rng, samples: int, bridges: int
) -> tuple[Array, Array]:
    """The strings' sound, `[samples, bridges]`, and how far the pedal is down, `[samples]`."""
    xp = namespace(rng)
    notes, clock = performance.notes, xp.arange(samples, dtype=np.int32)
    key = xp.clip(notes.pitch - LOWEST_KEY, 0, KEYS - 1)
    damper_clock = _damper_clock(performance.pedal, rng)
    strokes = _strokes(performance, key, bank, rng, damper_clock)
    damped = damper_clock(clock / RATE).astype(np.float32)
    place = (key[:, None] / KEYS + rng.normal(0, 0.3, KEYS)[key][:, None] - np.linspace(0, 1, bridges)) ** 2
    sends = xp.exp(-8 * (place - place.min(axis=1, keepdims=True)))
    sends = (sends / ((sends**2).sum(axis=1, keepdims=True)) ** 0.5).astype(np.float32)
    depth = 1 - (damper_clock(clock / RATE + 0.02) - damper_clock(clock / RATE - 0.02)) / 0.04
    if xp is not np:
        return _voice(bank, _Strokes(*(field[:, None] for field in strokes)), clock, damped).T @ sends, depth
    # An accelerator computes every note at every sample. A processor is better served by a loop.
    sound = np.zeros((bridges, samples), np.float32)
    silent = np.searchsorted(damped, strokes.released + 4 * _SLOW_DAMPING / (strokes.damping + 1e-6))
    stops = np.minimum(silent, strokes.begin + strokes.length / strokes.speed).astype(int)
    for index in np.flatnonzero((notes.velocity > 0) & (stops > 0) & (strokes.begin < samples)):
        span = slice(max(strokes.begin[index], 0), stops[index])
        stroke = _Strokes(*(field[index].item() for field in strokes))
        sound[:, span] += sends[index, :, None] * _voice(bank, stroke, clock[span], damped[span])
    return sound.T, depth


def _voice(bank: Bank, stroke: _Strokes, clock: Array, damped: Array) -> Any:
    xp = namespace(clock)
    elapsed = xp.clip(clock - stroke.begin, 0, stroke.length / stroke.speed + 1).astype(np.float32)
    age, position = elapsed / RATE, elapsed * stroke.speed
    damping = xp.maximum(damped - stroke.released, 0) * stroke.damping
    since_restrike = xp.maximum(age - stroke.restruck, 0)
    restruck = 1 - (1 - stroke.kept) * xp.minimum(since_restrike / 0.003, 1)
    body_fade = xp.exp(-damping) + stroke.undamped_share * (
        xp.exp(-damping / _SLOW_DAMPING) - xp.exp(-damping)
    )
    body = read_between(bank.body, stroke.start, position) * stroke.body_gain * body_fade
    edge = read_between(bank.edge, stroke.start, position) * stroke.edge_gain * restruck
    edge = edge * xp.exp(-stroke.edge_decay * age - 1.3 * damping)
    opening = xp.clip((age - LEAD_SECONDS) / stroke.attack + 1, 0.2, 1) * (
        (elapsed > 0) & (position < stroke.length)
    )
    return (body + edge) * restruck * opening * xp.exp(-stroke.body_decay * age - 1.5 * since_restrike)


def _damper_clock(pedal: Array, rng: Rng) -> Any:
    """A function of time that runs only while the pedal lets the dampers touch.

    So a quick change of pedal damps only in part, and a shallow press lets the sound leak away.
    """
    xp = namespace(rng)
    presses = xp.concatenate([xp.full((1, 2), -1e3), pedal]) + rng.uniform(-0.015, 0.02)
    held = (presses[:, 1] - presses[:, 0]) * (1 - 0.25 * rng.random(len(presses)) ** 4)
    totals = xp.stack([xp.cumsum(held) - held, xp.cumsum(held)], axis=1)
    return lambda time: time - xp.interp(time, presses.ravel(), totals.ravel())


def _strokes(performance: Performance, key: Array, bank: Bank, rng: Rng, damper_clock: Any) -> _Strokes:
    xp, notes = namespace(rng), performance.notes

    def by_key(spread: Any) -> Any:
        return rng.standard_normal(KEYS)[key] * spread

    def by_note(spread: Any) -> Any:
        return rng.standard_normal(len(notes)) * spread

    two = xp.minimum(xp.searchsorted(np.cumsum(bank.weights), rng.random(2)), len(bank.weights) - 1)
    piano = xp.where(sometimes(rng, 0.2, by_key(1), 0) > 0, two[0], two[1])
    borrowed = xp.clip(xp.round(key + rng.normal(0, 1.4) + by_key(rng.uniform(0, 1.2))), 0, KEYS - 1).astype(
        int
    )
    touch = 64 + (notes.velocity - 64) * rng.uniform(0.8, 1.3) + rng.normal(0, 9)
    layer = xp.clip(touch + by_note(5), 0, 127).astype(int) // VELOCITY_STEP
    sample = xp.asarray(bank.lookup)[piano, borrowed, layer]
    start, length, pitch, velocity, edge_share = (
        xp.asarray(column)[sample]
        for column in (bank.start, bank.length, bank.pitch, bank.velocity, bank.edge_share)
    )

    register = key / (KEYS / 2) - 1
    tuning = rng.normal() * sometimes(rng, 0.2, 0.14, 0.05) + rng.normal(0, 0.1) * register**3
    tuning += by_key(0.08 * rng.random() ** 2)
    brightness = (
        rng.uniform(0.12, 0.3) * (touch - velocity) + rng.normal(-1, 2.5) + by_key(1.2) + by_note(0.5)
    )
    edge = decibels_to_gain(xp.clip(brightness, -18, 7))
    # Keys differ in loudness for one velocity, as they do at any microphone, and the labels do not follow.
    unevenness = wander(rng, 7, key / KEYS) * 1.2 + by_key(rng.uniform(0.5, 2.2)) + by_note(0.5)
    treble_loss = rng.uniform(2, 14) * xp.maximum(register, 0) ** 1.3
    gain = loudness(notes.velocity) * decibels_to_gain(unevenness - treble_loss)
    gain = gain / (1 + edge_share * (edge**2 - 1)) ** 0.5
    has_damper = (key <= _HIGHEST_DAMPED_KEY) | (rng.random() < 0.25)
    everywhere = xp.ones(len(notes))
    return _Strokes(
        begin=xp.round(notes.onset * RATE).astype(np.int32),
        start=start,
        length=length - 2,
        speed=OVERSAMPLING * 2 ** ((LOWEST_KEY + key + xp.clip(tuning, -0.45, 0.45) - pitch) / 12),
        attack=sometimes(rng, 0.3, rng.uniform(0.001, 0.008), 0.0003) * everywhere,
        body_gain=gain,
        edge_gain=gain * edge,
        body_decay=xp.maximum(rng.normal(0, 0.25) + by_key(0.15), -0.25),
        edge_decay=xp.maximum(rng.normal(0.05, 0.2) + by_key(0.15), -0.2),
        released=damper_clock(notes.release + rng.uniform(-0.003, 0.028) + by_note(0.005)),
        damping=has_damper * xp.exp(by_key(0.25) + 0.6 * register) / log_uniform(rng, 0.03, 0.17),
        undamped_share=log_uniform(rng, 0.008, 0.12) * xp.exp(by_key(0.4)),
        restruck=xp.minimum(notes.next_strike() - notes.onset, 1e3) + LEAD_SECONDS,
        kept=xp.clip(rng.uniform(0.2, 0.9) + by_note(0.15), 0.05, 1),
    )
