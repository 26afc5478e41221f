"""Kinds of model, each with the settings to try."""
