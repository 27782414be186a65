"""Roles, their supervisor and blackboard, and the model back ends that answer them."""
