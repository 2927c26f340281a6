"""Sentence embeddings, with real models from the hub. `make test-encoder` installs what they need."""

import numpy as np
import pytest

from peakmeans import InputError
from peakmeans.estimators import PeakMeans
from peakmeans.io.encoder import Encoder
from tests.helpers import ROOT, cluster, labels_in, read_csv, run, write_jsonl

pytestmark = pytest.mark.encoder

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ANIMALS = ["puppy", "kitten", "hamster", "a pony", "rabbits", "the goat", "sheep", "dogs"]
VEHICLES = ["truck", "a bus", "motorcycle", "the tram", "sedan", "vans", "tractor", "taxi"]
SAMPLE = [row["text"] for row in read_csv(ROOT / "examples/sample.csv")]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_vectors_are_the_librarys_and_do_not_depend_on_the_batch(name):
    from sentence_transformers import SentenceTransformer

    vectors = Encoder(name)(SAMPLE)
    assert vectors == pytest.approx(SentenceTransformer(name).encode(SAMPLE), abs=1e-4)
    assert np.array_equal(Encoder(name)(SAMPLE[::-3]), vectors[::-3])


def test_meaning_without_shared_words(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [*ANIMALS, *VEHICLES, "", "!!!"])
    labels = labels_in(cluster(source, tmp_path / "out", "-k", "2", "--encoder", ENGLISH))
    assert labels == [labels[0]] * 8 + [1 - labels[0]] * 8 + [-1, -1]
    assert run("predict", tmp_path / "out", write_jsonl(source, ["cat", "lorry"]), "-o", tmp_path / "new.csv") == 0
    assert labels_in(tmp_path / "new.csv") == [labels[0], labels[8]]


def test_a_model_in_a_folder_crosses_languages(tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(MULTILINGUAL).save(str(tmp_path / "encoder"))
    model = PeakMeans(2, encoder=str(tmp_path / "encoder")).fit(ANIMALS + VEHICLES)
    assert model.predict(["小狗", "卡车"]).tolist() == [model.labels_[0], model.labels_[8]] != [0, 0]


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        PeakMeans(2, encoder=str(tmp_path)).fit(ANIMALS)
