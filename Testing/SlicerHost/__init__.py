"""3D Slicer without its desktop application: the real C++ core, and stand-ins for the Qt side.

Call `SlicerHost.application.start()` before importing anything that imports `qt` or `ctk`.
"""
