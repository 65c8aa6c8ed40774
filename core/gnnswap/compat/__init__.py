"""What lets older repositories start on today's libraries."""
