"""What a model learns after its fit: corrections, further guides, new batches, and what it has to forget."""
