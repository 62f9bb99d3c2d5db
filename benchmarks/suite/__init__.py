"""Every comparison that docs/speed.md reports. Run `python -m benchmarks.suite --help`."""
