"""From cells to quantities."""
