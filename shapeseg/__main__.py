"""``python -m shapeseg``."""

from shapeseg.cli.main import main

raise SystemExit(main())
