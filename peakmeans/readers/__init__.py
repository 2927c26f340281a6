"""Files, folders and standard input as batches of documents."""
