import pytest

from tests.support.mock_manager import MockManager


@pytest.fixture
def server(monkeypatch):
    return MockManager(monkeypatch)
