import pytest

pytest.importorskip("psutil", reason="needs the extra `bench`")
pytest.importorskip("matplotlib", reason="needs the extra `bench`")
