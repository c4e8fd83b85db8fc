"""`python -m annlab` is `annlab`, for where the command is not on the PATH."""

from annlab.cli.main import main

raise SystemExit(main())
