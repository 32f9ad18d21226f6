"""`python -m dtree_export` is the `dtree-export` command."""

from dtree_export.cli.main import main

main()
