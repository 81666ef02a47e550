"""Scoring the station's models on labelled images. Needs pycocotools, but not PyTorch."""
