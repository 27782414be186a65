"""Demand, emergency vehicles, incidents and pedestrians, written as SUMO input."""
