"""The controller interface, and one file for each controller."""
