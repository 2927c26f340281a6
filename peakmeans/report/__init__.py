"""The offline HTML report, and the views of it that the workbench shares."""
