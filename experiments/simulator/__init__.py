"""Checks of the simulator against outside references."""
