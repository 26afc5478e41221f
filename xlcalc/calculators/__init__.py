"""One file per published method, and the catalogue that lists them."""
