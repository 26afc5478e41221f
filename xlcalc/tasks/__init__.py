"""One folder for each clinical job. `registry` lists them."""
