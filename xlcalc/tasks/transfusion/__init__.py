"""Red-cell use in theatre, and the blood order."""
