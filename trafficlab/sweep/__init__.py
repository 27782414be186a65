"""Runs many episodes: their identity, storage, supervision and summary."""
