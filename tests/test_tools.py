import sys

import pytest

from trafficlab.errors import InputError
from trafficlab.tools import run_tool


@pytest.mark.skipif(sys.platform != "linux", reason="the loader's message is Linux's")
def test_a_missing_system_library_is_named_with_its_package(sumo_path, monkeypatch):
    (sumo_path / "libGL.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(sumo_path))
    with pytest.raises(InputError, match=r"libGL\.so\.1.*apt-get install libgl1"):
        run_tool("sumo", "--version", about="Cannot start")
