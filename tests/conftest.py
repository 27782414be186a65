from functools import cache

import pytest
from hypothesis import settings

from tests.kinds import KINDS, build_kind
from tests.support import CASES, inputs_of

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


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
