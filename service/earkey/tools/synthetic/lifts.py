"""Simulates lifting a phone to the ear, and what its sensors would read.

The phone follows a path of positions and orientations. Both sensors are derived from that one path, so they agree
with each other and with gravity. The world's z is up.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earkey.biometrics.gesture.parser import Signal
from earkey.biometrics.gesture.units import GRAVITY, SOURCES

IDLE_SECONDS = 0.3  # before the lift, and again after it
_HARMONICS = np.arange(2, 10)[:, None]
# A pose is x, y, z in meters, then yaw, pitch and roll in radians.
_POSE_DEVIATION = np.array([0.012, 0.012, 0.012, 0.03, 0.03, 0.03])
# Harmonic amplitudes are in the sensors' units: m/s² for a position, rad/s for an angle. They vary enough between
# repetitions that two samples are not classified as a replay.
_BETWEEN_SUBJECT_DEVIATION = np.repeat([0.7, 0.6], 3)[:, None]
_WITHIN_SUBJECT_DEVIATION = np.repeat([0.33, 0.06], 3)[:, None]
_DERIVATIVE_ORDER = np.repeat([2, 1], 3)[:, None]
_ACCELEROMETER_NOISE, _GYROSCOPE_NOISE = 0.02, 0.003  # m/s² and rad/s, as in a phone's data sheet


@dataclass(frozen=True)
class Lift:
    seconds: float
    start: Signal  # (6,) pose
    end: Signal  # (6,) pose
    time_exponents: Signal  # (6,) below 1, a coordinate moves early in the lift; above 1, late
    harmonics: Signal  # (6, 8) amplitudes of the departure from the straight path

    def compute_progress(self, times: Signal) -> Signal:
        """Return (6, N) shares of the path from `start` to `end`, by the minimum-jerk profile of human reaching."""
        v = np.clip(times / self.seconds, 0, 1) ** self.time_exponents[:, None]
        return v**3 * (10 - 15 * v + 6 * v * v)

    def compute_poses(self, times: Signal) -> Signal:
        """Return (6, N) poses, with speed and acceleration zero at both ends."""
        u = np.clip(times / self.seconds, 0, 1)
        amplitudes = self.harmonics / (np.pi * _HARMONICS.T / self.seconds) ** _DERIVATIVE_ORDER
        deviation = amplitudes @ (np.sin(np.pi * _HARMONICS * u) * np.sin(np.pi * u) ** 2)
        return self.start[:, None] + (self.end - self.start)[:, None] * self.compute_progress(times) + deviation


def simulate_lift(seed: int, sample_index: int) -> tuple[Lift, np.random.Generator]:
    """Return one repetition of the subject's lift, and the generator for its sensor noise."""
    rng = np.random.default_rng([seed, sample_index, 1])
    return _perturb_lift(_generate_mean_lift(seed), rng), rng


def record_gesture(seed: int, sample_index: int, source: str, rate_hz: float, gyroscope: bool) -> dict[str, Any]:
    lift, rng = simulate_lift(seed, sample_index)
    times = np.arange(int((lift.seconds + 2 * IDLE_SECONDS) * rate_hz) + 1) / rate_hz
    acceleration, rotation = compute_readings(lift, times - IDLE_SECONDS)
    units = SOURCES[source]
    timestamps = np.round(times / units.time, 6).tolist()

    def make_rows(values: Signal, noise: float, unit: float) -> list[list[float]]:
        readings = np.round(rng.normal(values, noise) / unit, 5).tolist()
        return list(map(list, zip(timestamps, *readings, strict=True)))

    document = {"source": source, "accelerometer": make_rows(acceleration, _ACCELEROMETER_NOISE, units.acceleration)}
    if gyroscope:
        document["gyroscope"] = make_rows(rotation, _GYROSCOPE_NOISE, units.rotation)
    return document


def _generate_mean_lift(seed: int) -> Lift:
    """Return the subject's mean lift: from in front of the waist, face up, to upright beside the head."""
    rng = np.random.default_rng([seed, 2])
    side = rng.choice([-1, 1])
    mirror = np.array([side, 1, 1, side, 1, side])
    return Lift(
        seconds=rng.uniform(1.2, 2.0),
        start=rng.uniform([0, 0, 0, 0, -0.1, -0.5], [0, 0, 0, 0, 0.9, 0.5]),
        end=rng.uniform([0.05, -0.35, 0.3, 0.6, 0.7, -1.7], [0.25, -0.1, 0.6, 2.0, 1.5, -0.3]) * mirror,
        time_exponents=rng.uniform(0.8, 1.5, 6),
        harmonics=rng.normal(0, _BETWEEN_SUBJECT_DEVIATION, (6, len(_HARMONICS))),
    )


def _perturb_lift(mean_lift: Lift, rng: np.random.Generator) -> Lift:
    return Lift(
        seconds=mean_lift.seconds * rng.normal(1, 0.035),
        start=rng.normal(mean_lift.start, _POSE_DEVIATION),
        end=rng.normal(mean_lift.end, _POSE_DEVIATION),
        time_exponents=mean_lift.time_exponents * rng.normal(1, 0.02, 6),
        harmonics=rng.normal(mean_lift.harmonics, _WITHIN_SUBJECT_DEVIATION),
    )


def compute_readings(lift: Lift, times: Signal) -> tuple[Signal, Signal]:
    """Return ideal accelerometer and gyroscope readings, each (3, N), in the phone's axes."""
    dt = 1e-3
    before, now, after = np.split(lift.compute_poses(np.concatenate([times - dt, times, times + dt])), 3, axis=1)
    force = (before[:3] - 2 * now[:3] + after[:3]) / dt**2
    force[2] += GRAVITY
    angle_rates = (after[3:] - before[3:]) / (2 * dt)
    angular_velocity = np.zeros_like(force)
    # Yaw about z, pitch about the new x, roll about the new y. Each rotation adds its rate about its own axis.
    for axis, angle, rate in zip((2, 0, 1), now[3:], angle_rates, strict=True):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        for vector in (force, angular_velocity):
            vector[i], vector[j] = cos * vector[i] + sin * vector[j], cos * vector[j] - sin * vector[i]
        angular_velocity[axis] += rate
    return force, angular_velocity
