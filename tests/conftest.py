import gc
import os
import sys
from functools import cache

import pytest
from hypothesis import settings

from tests.kinds import KINDS, build_kind
from tests.support import CASES, inputs_of
from trafficlab.network.store import readable_by_sumo

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# The tests start Python dozens of times. Where the installer left no bytecode, as uv does, and none may be
# written, as in many containers, each start would spend seconds on compiling MLflow and the rest again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk every library that any test imports.


@pytest.fixture
def sumo_path(tmp_path):
    """`tmp_path`, for a test that hands it to SUMO itself, which would split it at a comma."""
    return readable_by_sumo(tmp_path)


@pytest.fixture(scope="session")
def case_inputs(tmp_path_factory):
    """The inputs of a folder in tests/cases, of a kind in tests/kinds.py, or of a shipped network."""
    folder = tmp_path_factory.mktemp("cases")

    @cache
    def build(name, *args, **kwargs):
        if name in KINDS:
            return inputs_of(build_kind(name, folder), folder / "store", *args, **kwargs)
        path = CASES / name / "case.sumocfg"
        return inputs_of(path if path.exists() else name, folder / "store", *args, **kwargs)

    return build
