"""Each patient's need of platelets in the coming days."""
