"""Replay the four papers' experiments, and measure the comparison methods."""
