"""What runs on the workers. It imports nothing heavy, and nothing from `driver`."""
