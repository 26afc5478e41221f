"""Excel functions: the xlwings add-in, the Lite bundle and the named LAMBDAs."""
