"""Command-line entry points. Hydra stops here."""
