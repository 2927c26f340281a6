"""Text that is repeated and says nothing about a topic: how it is found, and how it is cut out of documents."""
