"""What each role is shown, and the form of its reply."""
