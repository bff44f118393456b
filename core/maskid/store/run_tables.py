"""The tables of evaluation runs, as format 1 has them."""

RUN_TABLES = """
"""
