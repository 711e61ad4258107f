"""The ``organs`` preset: any set of blob-like structures, in 3D."""
