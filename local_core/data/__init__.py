"""Documents on their way to a method: batches of text, blocks of counts, the census and the vocabulary."""
