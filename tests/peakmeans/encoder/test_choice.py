"""Mistakes in naming an encoder, which need no extra to be reported."""

import sys

import pytest

from peakmeans import InputError, PeakMeans
from tests.peakmeans.encoder.models import ANIMALS, ONNX


@pytest.fixture(autouse=True)
def no_extras(monkeypatch):
    for module in ("huggingface_hub", "sentence_transformers"):
        monkeypatch.setitem(sys.modules, module, None)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        PeakMeans(2, encoder=str(tmp_path)).fit(ANIMALS)


@pytest.mark.parametrize("name", ["./missing", "../no/such", "~/no such folder", "/no/such"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name):
    with pytest.raises(InputError, match="no encoder folder"):
        PeakMeans(2, encoder=name).fit(ANIMALS)


def test_the_missing_extra_is_named():
    with pytest.raises(InputError, match=r"\[onnx\]"):
        PeakMeans(2, encoder=ONNX).fit(ANIMALS)
