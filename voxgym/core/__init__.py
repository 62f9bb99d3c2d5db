"""What both families of environments share. Nothing here knows of worlds or tasks."""
