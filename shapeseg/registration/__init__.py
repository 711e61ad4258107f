"""Affine and deformable registration, in 2D and 3D."""
