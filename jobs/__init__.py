"""MapReduce: one mrjob job in each `mr_*.py`, and `runner.py`, the engine that runs a method's passes as these jobs."""
