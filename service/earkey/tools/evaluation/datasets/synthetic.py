"""Synthetic samples for the modality that a dataset lacks.

Enrollment requires both modalities. These placeholders let a single-modality dataset run through the service's code.
No metric is reported for them.
"""

from collections.abc import Callable
from functools import partial

import orjson

from earkey.tools.evaluation.datasets.sample import Sample, SamplesBySubject
from earkey.tools.synthetic import SyntheticSubject


def generate_ears(subject_count: int, sample_count: int) -> SamplesBySubject:
    return _generate_samples(_make_photo, subject_count, sample_count)


def generate_gestures(subject_count: int, sample_count: int) -> SamplesBySubject:
    return _generate_samples(_make_gesture, subject_count, sample_count)


def _generate_samples(
    make_sample: Callable[[int, int], bytes], subject_count: int, sample_count: int
) -> SamplesBySubject:
    return {
        f"generated-{seed}": [Sample("", partial(make_sample, seed, index)) for index in range(sample_count)]
        for seed in range(subject_count)
    }


def _make_photo(seed: int, sample_index: int) -> bytes:
    return SyntheticSubject(seed).make_photo(sample_index, (240, 320))


def _make_gesture(seed: int, sample_index: int) -> bytes:
    return orjson.dumps(SyntheticSubject(seed).make_gesture(sample_index))
