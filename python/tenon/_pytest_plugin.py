"""The fixture that pytest finds through the package's entry point."""

from collections.abc import Iterator

import pytest

from .testing import FakeModel, fake


@pytest.fixture
def tenon_fake() -> Iterator[FakeModel]:
    """A fake model that gets all of tenon's calls. Give it replies with `.reply(...)`."""
    with fake() as model:
        yield model
