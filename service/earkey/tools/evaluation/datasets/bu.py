"""The Boston University (BU) phone close-ups: `<subject>/<n>-free.jpg` and `<subject>/<n>-shield.jpg`."""

import re

from earkey.tools.evaluation.datasets.sample import SamplesBySubject

TEST_SUBJECT_COUNT = 50  # The first subjects by name. The bundled ear model is trained on the others.


def is_bu_dataset(ears: SamplesBySubject) -> bool:
    return all(re.fullmatch(r"\d-(free|shield)\.\w+", photo.name) for photos in ears.values() for photo in photos)
