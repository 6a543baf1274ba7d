"""The experiments on conditional generation."""
