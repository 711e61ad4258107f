"""Correspondence, statistical shape models and landmark clusters."""
