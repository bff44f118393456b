"""Model packs: the table of them, their downloads, and inference."""
