import cmath

import numpy as np
import pytest

from earkey.biometrics.ear import lpq


def make_texture(seed, shape=(96, 64)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def compute_direct_spectrum(window):
    """The short-time Fourier transform of one window, summed term by term."""
    radius = lpq.WINDOW // 2
    values = []
    for u, v in [(1, 0), (0, 1), (1, 1), (1, -1)]:
        total = sum(
            int(window[y + radius, x + radius]) * cmath.exp(-2j * cmath.pi * (u * x + v * y) / lpq.WINDOW)
            for y in range(-radius, radius + 1)
            for x in range(-radius, radius + 1)
        )
        values += [total.real, total.imag]
    return np.array(values)


def test_codes_equal_a_direct_short_time_fourier_computation():
    gray = make_texture(0, (20, 17))
    padded = np.pad(gray, lpq.WINDOW // 2, mode="reflect")
    expected = np.zeros_like(gray)
    for y, x in np.ndindex(gray.shape):
        spectrum = lpq.compute_decorrelation() @ compute_direct_spectrum(padded[y : y + lpq.WINDOW, x : x + lpq.WINDOW])
        expected[y, x] = sum(1 << bit for bit in range(8) if spectrum[bit] > 0.05)
    np.testing.assert_array_equal(lpq.compute_lpq_codes(gray), expected)


def test_decorrelation_makes_the_spectrum_of_correlated_pixels_independent():
    positions = np.array(list(np.ndindex(lpq.WINDOW, lpq.WINDOW)))
    covariance = 0.9 ** np.linalg.norm(positions[:, None] - positions, axis=2)
    impulses = np.eye(lpq.WINDOW**2).reshape(-1, lpq.WINDOW, lpq.WINDOW)
    transform = lpq.compute_decorrelation() @ np.array([compute_direct_spectrum(impulse) for impulse in impulses]).T
    spectral = transform @ covariance @ transform.T
    deviations = np.sqrt(np.diag(spectral))
    np.testing.assert_allclose(spectral / np.outer(deviations, deviations), np.eye(8), atol=0.01)


def test_flat_patch_sets_no_bits():
    assert not lpq.compute_lpq_codes(np.full((30, 30), 255, np.uint8)).any()


def test_strips_are_four_columns_then_three_rows():
    codes = np.zeros((96, 64), np.uint8)
    codes[64:, :16] = 9
    assert np.flatnonzero(lpq.compute_strip_histograms(codes)[:, 9]).tolist() == [0, 6]


def test_served_distance_equals_that_of_literal_formula():
    def compute_literal_formula(crop):
        v1, v2, v3, v4, v5, v6, v7 = lpq.compute_strip_histograms(lpq.compute_lpq_codes(lpq.preprocess_crop(crop)))
        return np.concatenate([v1, v2, v3, v4, v5, v6, v7, v2, v3, v6, v2, v3, v4, v5, v6, v2, v3, v6, v7])

    first, second = make_texture(1), make_texture(2, (200, 120, 3))
    served = np.linalg.norm(lpq.extract_lpq_features(first) - lpq.extract_lpq_features(second))
    assert served == pytest.approx(
        np.linalg.norm(compute_literal_formula(first) - compute_literal_formula(second)), rel=1e-5
    )


def test_features_depend_less_on_brightness_than_on_texture():
    features = lpq.extract_lpq_features(make_texture(1))
    dimmer, other = lpq.extract_lpq_features(make_texture(1) // 2), lpq.extract_lpq_features(make_texture(2))
    assert np.linalg.norm(features - dimmer) < np.linalg.norm(features - other) / 2
