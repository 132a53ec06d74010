"""An SPI NOR flash controller, and the filter that restricts a program's commands at the pins."""
