"""The experiments of the SSM-ANM paper, and ours beside them: a module for each study."""
