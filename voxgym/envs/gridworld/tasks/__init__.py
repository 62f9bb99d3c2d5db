"""One module for each family of MiniGrid tasks."""
