"""Tests the memory path alone in Verilator, under random traffic, against an independent reference model."""
