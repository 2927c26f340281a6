"""All that comes in or goes out: users' documents, encoders, model files and results."""
