"""Configs of the paper on conditional generation."""
