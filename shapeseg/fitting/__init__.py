"""The fitting loop and the image evidence that drives it."""
