"""What curricula teach, and what they cost: `python -m benchmarks.curricula --help`."""
