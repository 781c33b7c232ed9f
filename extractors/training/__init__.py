"""Training and export of the tagger; needs the `train` extra."""
