"""An audit in words. They are made after anonymising, so they can leak nothing."""
