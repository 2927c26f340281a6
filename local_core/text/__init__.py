"""From raw text to term counts."""
