"""The parts of this task's study."""
