"""Measures the identification pipeline on a labelled dataset.

Data flows: `dataset` → `protocols` → `describing` → `scoring` → `summary`. `runs.Runs` drives and stores it.
"""
