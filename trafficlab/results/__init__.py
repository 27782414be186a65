"""Metrics, run folders, their MLflow mirror and statistics."""
