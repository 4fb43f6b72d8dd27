import itertools

import pytest

import casecast
from tests.log.samples import CLEAN


@pytest.fixture(scope="session")
def clean():
    return casecast.read_log(CLEAN)


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a new file, and gives its path."""
    numbers = itertools.count(1)

    def save(content):
        path = tmp_path / f"export{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, **options: casecast.read_log(save(content), **options)


@pytest.fixture
def refused(read):
    """Asserts that the content is refused with a message that has all of the words."""

    def refused(content, *words, **options):
        with pytest.raises(casecast.InputError) as caught:
            read(content, **options)
        assert all(word in str(caught.value) for word in words), caught.value

    return refused
