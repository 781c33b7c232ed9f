"""Diagrams as interactive pictures, for one-file pages and for the workbench."""
