"""Faults in a user's input, as one line each."""

USER_ERRORS = (ValueError, OSError, ModuleNotFoundError)


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
