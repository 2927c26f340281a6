import logging

import pytest

from tests.peakmeans.reading.samples import read_path


@pytest.fixture
def read(tmp_path, caplog):
    """Save a file, and give the row, id and text of each of its documents."""
    caplog.set_level(logging.INFO, "peakmeans")

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(tmp_path / name, **options)

    return read


@pytest.fixture
def texts(read):
    return lambda name, content, **options: [text for _, _, text in read(name, content, **options)]
