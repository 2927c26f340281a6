"""The clustering methods, each with its parameters and its control loop."""
