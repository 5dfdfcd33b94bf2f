"""Questions about users' own graphs."""
