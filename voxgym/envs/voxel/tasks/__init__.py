"""Evolution Gym's 32 tasks. Their quirks are kept on purpose, since published scores depend on them."""
