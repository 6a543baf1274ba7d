"""Configs of the SSM-ANM paper."""
