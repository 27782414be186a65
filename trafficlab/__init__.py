"""Compare traffic-signal controllers on SUMO."""
