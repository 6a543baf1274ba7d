"""The experiments of the CROF-Net paper."""
