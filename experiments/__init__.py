"""The papers' experiments. They wire `hrrpjax` to data and report; see `experiments.run`."""
