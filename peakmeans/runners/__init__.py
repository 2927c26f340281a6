"""What the MapReduce and Spark runners share: options, working folders, libraries and publishing."""
