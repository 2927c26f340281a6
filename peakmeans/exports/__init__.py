"""The files and tables that users get back."""
