"""The limits of the world format."""

MAX_SIDE = 4096
MAX_CELLS = 1024 * 1024
MAX_FILE_BYTES = 256 * 2**20
MAX_JSON_DEPTH = 32
MAX_BOX_DEPTH = 3
MAX_RANDOM_ENTITIES = 256
MAX_MISSION_LENGTH = 256
MAX_STEPS = 2**31 - 1


def check_size(width: int, height: int) -> None:
    """Refuses a grid past the size limit. Call it before allocating one."""
    if max(width, height) > MAX_SIDE or width * height > MAX_CELLS:
        raise ValueError(
            f"a grid_width of {width} and a grid_height of {height} are past the size limit: "
            f"at most {MAX_SIDE} a side and {MAX_CELLS} cells (1024 x 1024) in all"
        )
