import pytest

from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import load_engines
from tests.biometrics.population import SyntheticPopulation


@pytest.fixture(scope="session")
def engines():
    return load_engines(EarModels())


@pytest.fixture(scope="session")
def population(engines):
    return SyntheticPopulation(engines["learned"])


@pytest.fixture(scope="session", params=["learned", "paper"])
def any_population(request, engines):
    return SyntheticPopulation(engines[request.param])
