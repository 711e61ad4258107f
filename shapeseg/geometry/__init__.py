"""Meshes, wavelets, rasterising and distances."""
