"""Small tools for numpy and scipy arrays. Nothing here knows of documents."""
