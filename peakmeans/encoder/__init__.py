"""Sentence embeddings, from a model on the Hugging Face hub or in a folder."""

from peakmeans.encoder.choice import choose_encoder
from peakmeans.encoder.encoding import Encoder, encoder_libraries, with_vectors

__all__ = ["Encoder", "choose_encoder", "encoder_libraries", "with_vectors"]
