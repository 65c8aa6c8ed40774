"""What a plugin is, how it is found, and how its upstream is brought in."""
