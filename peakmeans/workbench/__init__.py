"""The workbench: a local web application for searching, reading and editing a folder of results."""
