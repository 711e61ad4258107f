"""The ``spinal-cord`` preset: the cord and its gray matter on axial MRI."""
