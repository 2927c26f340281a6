"""A fitted model, whichever method made it: its tree of topics, how it labels, and what it knows of its documents."""
