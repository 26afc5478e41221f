"""Tables and charts that several tasks put in their results."""
