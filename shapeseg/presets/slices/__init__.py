"""The ``slices`` preset: nested closed contours along the long axis. Two more build on it."""
