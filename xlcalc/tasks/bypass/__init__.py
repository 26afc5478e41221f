"""Hb at the start of cardiopulmonary bypass."""
