"""What roles may ask of the lights, and how their wishes are checked and combined."""
