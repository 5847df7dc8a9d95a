import pytest

from earkey.biometrics.ear.models import EarModels


@pytest.fixture(scope="session")
def ear_models():
    return EarModels()
