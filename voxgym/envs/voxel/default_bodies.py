"""The bodies that tasks use when given none. They suit their tasks, but are not optimised."""

from voxgym.worlds import EMPTY, H_ACT, RIGID, SOFT, V_ACT

_TYPES = {".": EMPTY, "R": RIGID, "S": SOFT, "H": H_ACT, "V": V_ACT}


def _drawn(*rows: str) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(_TYPES[letter] for letter in row) for row in rows)


WALKER = _drawn("SHHHS", "HHHHH", "RH.HR", "VV.VV", "VS.SV")
CRADLE = _drawn("R...R", "RSSSR", "HHHHH", "VV.VV", "VS.SV")
GRIPPER = _drawn("HHHHH", "VSHSV", "VH.HV", "VV.VV", "SR.RS")
CLIMBER = _drawn("HHHHH", ".VSV.", ".VVV.", ".VSV.", "HHHHH")
BLOCK = _drawn("SHVHS", "HVHVH", "VHSHV", "HVHVH", "VVVVV")
