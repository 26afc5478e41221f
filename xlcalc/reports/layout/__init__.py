"""Laying any report's text, tables and plots out on sheets that print well."""
