"""The tour that `make run` takes."""
