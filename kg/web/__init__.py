"""The workbench: server-rendered pages over the questions in `kg.answers`."""
