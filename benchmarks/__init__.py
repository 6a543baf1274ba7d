"""Speed measurements, one module per job, each beside its peer."""
