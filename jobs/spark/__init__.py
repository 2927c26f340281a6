"""The Spark engine. It runs the same passes as one machine and MapReduce, on blocks that the executors keep."""
