"""Images with their geometry; resampling and filters, in 2D and 3D."""
