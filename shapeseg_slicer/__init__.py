"""What ShapeSeg's Slicer modules share: scene to library and back, background jobs, panels."""
