"""Identification in moving pictures: video files and live cameras."""
