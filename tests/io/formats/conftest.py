import pytest


@pytest.fixture
def examples(pytestconfig):
    """How many examples a fuzzing or property test tries."""
    return lambda full, quick: quick if pytestconfig.option.quick else full
