from contextlib import ExitStack

import pytest

from tests.model_server import ModelServer


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback server, and points the Anthropic SDK at it."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            server = stack.enter_context(ModelServer(*arguments, **options))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
