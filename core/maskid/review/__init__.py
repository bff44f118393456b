"""Sightings, verdicts on them, and what the verdicts teach."""
