"""The report of a sweep, and the page that shows how a network was understood."""
