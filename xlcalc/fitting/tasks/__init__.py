"""One module or package for each NAME of `xlcalc fit`, with `OPTIONS` and `run(request)`."""
