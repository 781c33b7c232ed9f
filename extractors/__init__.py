"""Text in, `Extraction` out: the tagger, its weights and word segmentation."""
