"""The study procedure, model families and export that the tasks share."""
