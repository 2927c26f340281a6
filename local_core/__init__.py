"""The mathematics of peakmeans, on blocks of rows. Private: use the `peakmeans` package."""

__version__ = "0.1.0"
