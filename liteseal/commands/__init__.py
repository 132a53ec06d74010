"""One module per command, which parses the options, calls the lower layers and prints the result."""
