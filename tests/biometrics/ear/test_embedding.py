import numpy as np
import pytest

from earkey.biometrics.ear.embedding import ATTENUATION_RANGE, attenuate_embedding

EMBEDDING = np.full(256, 1 / 16, np.float32)


def test_attenuation_lowers_similarity_monotonically_and_keeps_unit_length():
    embeddings = np.stack([attenuate_embedding(EMBEDDING, logit) for logit in np.linspace(*ATTENUATION_RANGE, 5)])
    similarities = embeddings @ EMBEDDING
    assert (np.diff(similarities) > 0).all()
    assert abs(similarities[0]) < 0.2
    assert similarities[-1] == pytest.approx(1)
    assert np.linalg.norm(embeddings, axis=1) == pytest.approx(1)
