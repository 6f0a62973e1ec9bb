import pytest

from tests.study.harness import StudyFolder


@pytest.fixture
def study(tmp_path):
    """A small study of one planted method on iris: 3 splits x 2 dimensions."""
    return StudyFolder(tmp_path / "study")
