"""A project: one SQLite store with all its state, the changes that can be made to it, and its folder of exports."""
