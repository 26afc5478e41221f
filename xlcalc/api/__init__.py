"""The public Python functions, one per file, loaded on first use."""
