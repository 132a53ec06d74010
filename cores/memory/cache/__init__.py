"""The write-back cache: controller, directory and data array."""
