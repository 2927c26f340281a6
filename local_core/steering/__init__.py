"""What is done to a model after its fit: corrections, further guides, splits, and new batches."""
