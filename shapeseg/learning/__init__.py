"""Small learners."""
