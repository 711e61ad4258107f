"""Files: scans, atlas sets, models, surfaces and pictures."""
