"""Word segmentation and term discovery for Chinese and Japanese."""
