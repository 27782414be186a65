"""Lights, phases, movements and conflicts read from a SUMO net; map import."""
