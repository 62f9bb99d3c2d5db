"""The world designer: a page in `static/`, and the server that checks, saves and runs what it draws."""
