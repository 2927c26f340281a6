"""Sentence embeddings, from a model on the Hugging Face hub or in a folder."""
