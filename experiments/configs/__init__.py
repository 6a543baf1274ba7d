"""One ml-collections file per experiment, in a folder per paper."""
