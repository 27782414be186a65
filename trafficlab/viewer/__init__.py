"""The episode viewer: one finished run, rebuilt from its folder."""
