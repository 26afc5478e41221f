"""Timed lists, and joining them to cases."""
