"""How soon each library's own PPO solves DoorKey-6x6, and how policies fare in the original simulators."""
