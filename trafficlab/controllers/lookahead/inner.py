"""How the planner's inner functions are compiled."""

from numba.extending import register_jitable

inner = register_jitable(_nrt=False, forceinline=True)
"""For a function that allocates nothing. Passing the tables, and counting references to their arrays, would
cost more than its work."""
