"""What runs beside the runner: staging input, starting jobs, working folders and HDFS."""
