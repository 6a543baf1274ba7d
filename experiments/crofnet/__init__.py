"""The task behind the `crofnet/` configs."""
