from dataclasses import replace

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.gesture.features import ACCELEROMETER_FEATURE_COUNT, FEATURE_COUNT, extract_features
from earkey.biometrics.gesture.sample import Gesture
from earkey.biometrics.scoring.method import GESTURE
from earkey.tools.synthetic import SyntheticSubject


def make_gesture(seed, index, **options):
    return read_gesture(orjson.dumps(SyntheticSubject(seed).make_gesture(index, **options)))


def test_accelerometer_features_do_not_depend_on_the_gyroscope():
    gesture = make_gesture(1, 0)
    full, partial = extract_features(gesture), extract_features(replace(gesture, gyroscope=None))
    assert full.shape == partial.shape == (FEATURE_COUNT,)
    assert np.array_equal(full[:ACCELEROMETER_FEATURE_COUNT], partial[:ACCELEROMETER_FEATURE_COUNT])
    assert np.isnan(partial[ACCELEROMETER_FEATURE_COUNT:]).all()


@pytest.mark.parametrize("rate_hz", [20, 200])
def test_sampling_rate_changes_features_less_than_a_repetition(engines, rate_hz):
    prior, enrolled = engines["learned"].methods[GESTURE].prior, extract_features(make_gesture(1, 0))[None]
    probes = np.array(
        [
            extract_features(make_gesture(1, 0, rate_hz=rate_hz)),
            *(extract_features(make_gesture(1, index)) for index in (1, 2, 3)),
        ]
    )
    assert prior.compute_distances(prior.project(enrolled), prior.project(probes)).argmin() == 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(np.float32, st.tuples(st.integers(20, 80), st.just(6)), elements=st.floats(-160, 160, width=32)))
def test_any_readings_give_finite_features(readings):
    assert np.isfinite(extract_features(Gesture(readings[:, :3], readings[:, 3:]))).all()
