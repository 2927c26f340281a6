"""The mathematics. It knows no files, flags or columns, and is private: use the `peakmeans` package.

Each package imports only those before it: arrays, text, data, engine, model, methods, and then `pipeline.py`.
"""

__version__ = "0.2.0"
