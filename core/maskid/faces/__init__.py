"""Pixels to faces: detection, alignment, landmarks, quality, and masked or bare."""
