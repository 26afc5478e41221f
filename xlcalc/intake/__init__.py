"""From the files that hospitals have to checked cases."""
