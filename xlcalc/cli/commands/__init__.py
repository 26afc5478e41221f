"""One thin file per command. Each holds a function, or a Cyclopts app, of its own name."""
