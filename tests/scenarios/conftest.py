import shutil

import pytest

from tests.support import CASES


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@pytest.fixture
def case(tmp_path):
    """A copy of a small scenario that a test may edit."""
    return shutil.copytree(CASES / "crossings", tmp_path / "user") / "case.sumocfg"
