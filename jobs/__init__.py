"""The MapReduce jobs, and the runner that drives them."""
