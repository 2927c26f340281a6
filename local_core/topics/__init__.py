"""A fitted model, whichever method made it: its table of topics, how it labels, and how it is edited."""
