"""The child process that runs the library. It has no scene and never imports slicer, qt or ctk."""
