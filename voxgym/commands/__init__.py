"""The commands of `voxgym`, one to a module."""
