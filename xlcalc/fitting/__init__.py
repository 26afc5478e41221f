"""The shared study procedure, and one small file per task."""
