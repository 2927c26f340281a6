"""The mathematics. It knows no files, flags or columns, and is private: use the `peakmeans` package.

Each package imports only those before it: arrays, text, data, trends, engine, topics, methods, and then the rest.
"""

__version__ = "0.2.0"
