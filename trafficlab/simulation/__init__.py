"""The episode loop, sensing and the safety shield: the only code that talks to a running SUMO."""
