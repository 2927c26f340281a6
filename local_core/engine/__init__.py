"""How a pass over the data is described, and the engine that runs passes on one machine."""
