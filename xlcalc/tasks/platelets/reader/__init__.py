"""Platelet counts, transfusions and stays, from FHIR or from a long table."""
