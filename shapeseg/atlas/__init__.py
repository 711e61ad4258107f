"""Labelled cases, their template, and label fusion."""
