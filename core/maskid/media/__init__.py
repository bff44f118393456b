"""Files, archives and uploads to upright pixels."""
