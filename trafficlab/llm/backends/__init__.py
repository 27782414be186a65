"""The things that answer a request."""
