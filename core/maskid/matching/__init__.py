"""Faces to descriptors, descriptors to candidates, candidates to a decision."""
