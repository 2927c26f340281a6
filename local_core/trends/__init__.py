"""Topics over time and across groups: the counts, and what in them is beyond chance."""
