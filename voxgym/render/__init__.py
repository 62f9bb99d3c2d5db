"""Pictures of worlds: files and a window. None of it needs a display until a window is opened."""
