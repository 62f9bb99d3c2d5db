"""Counts what a program asks of a GPU, from the text of its optimised HLO.

A loop of known length counts once for each trip. A loop of unknown length counts as making one trip, and a
branch as taking its costlier arm. Both make the host wait for the device to decide what comes next.
"""

import math
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from benchmarks.records import Counts

_COMPUTATION = re.compile(r"^(ENTRY )?%(\S+) [^\n]*\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(
    r"^\s*(?:ROOT )?%(\S+) = (\(.*?\)|\S+) ([a-z][a-z0-9-]*)\((.*?)\)(, .*)?$", re.MULTILINE
)
_ARRAY = re.compile(r"(pred|[a-z]+(\d+))\[([\d,]*)\]")

_FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "after-all", "add-dependency"}
_READS_A_PART = {"slice", "dynamic-slice", "gather"}
_UPDATE_OPERAND = {"dynamic-update-slice": 1, "scatter": -1}


class Instruction(NamedTuple):
    name: str
    operation: str
    operands: list[str]
    attributes: str
    entries: int
    entry_bytes: float

    def called(self, attribute: str) -> list[str]:
        """The names of the computations that an attribute gives."""
        found = re.search(rf"\b{attribute}=(\{{.*?\}}|%[\w.-]+)", self.attributes)
        return re.findall(r"%([\w.-]+)", found[1]) if found else []


Computation = dict[str, Instruction]
"""By name, with the root last."""


def count(hlo: str) -> Counts:
    """The counts for one run of the program."""
    computations, entry = parse(hlo)

    @cache
    def total(name: str) -> Counts:
        body = computations[name]
        return sum((cost(instruction, body) for instruction in body.values()), Counts())

    def cost(instruction: Instruction, body: Computation) -> Counts:
        if instruction.operation in _FREE or instruction.operation.endswith("-done"):
            return Counts()
        match instruction.operation:
            case "while":
                trip, test = (total(*instruction.called(part)) for part in ("body", "condition"))
                known = re.search(r'"known_trip_count":\{"n":"(\d+)"', instruction.attributes)
                return trip * int(known[1]) if known else trip + (test + Counts(waits=1)) * 2
            case "conditional":
                return max(map(total, instruction.called("branch_computations"))) + Counts(waits=1)
            case "call":
                return total(*instruction.called("to_apply"))
            case "async-start":
                return total(*instruction.called("calls"))
        if fused := instruction.called("calls"):
            return Counts(launches=1, bytes_moved=fusion_bytes(computations[fused[0]]))
        arrays = instruction, *(body[name] for name in instruction.operands)
        return Counts(launches=1, bytes_moved=sum(array.entries * array.entry_bytes for array in arrays))

    return total(entry)


def parse(hlo: str) -> tuple[dict[str, Computation], str]:
    """Every computation by name, and the name of the entry."""
    found = _COMPUTATION.findall(hlo)
    computations = {
        name: {parts[0]: _instruction(*parts) for parts in _INSTRUCTION.findall(body)}
        for _, name, body in found
    }
    return computations, next(name for is_entry, name, _ in found if is_entry)


def fusion_bytes(body: Computation) -> float:
    """What one kernel writes, and the entries of its inputs that it needs, each read once.

    A slice or a gather needs only as many entries as it gives. An update in place writes only the update.
    """
    root = list(body.values())[-1]
    needed: Counter[str] = Counter()
    moved = 0.0
    for result in [body[name] for name in root.operands] if root.operation == "tuple" else [root]:
        while result.operation == "bitcast":
            result = body[result.operands[0]]
        if result.operation in _UPDATE_OPERAND:
            needed.update({name: body[name].entries for name in result.operands[1:]})
            result = body[result.operands[_UPDATE_OPERAND[result.operation]]]
        else:
            needed[result.name] += result.entries
        moved += result.entries * result.entry_bytes
    for instruction in reversed(body.values()):
        entries = min(needed[instruction.name], instruction.entries)
        if instruction.operation == "parameter":
            moved += entries * instruction.entry_bytes
        for place, name in enumerate(instruction.operands):
            is_sliced = place == 0 and instruction.operation in _READS_A_PART
            for_each_entry = 1 if is_sliced else max(1, body[name].entries / max(1, instruction.entries))
            needed[name] += math.ceil(entries * for_each_entry)
    return moved


def _instruction(name: str, shape: str, operation: str, operands: str, attributes: str) -> Instruction:
    arrays = [
        (math.prod(map(int, re.findall(r"\d+", sides))), int(bits or 8) / 8)
        for _, bits, sides in _ARRAY.findall(shape)
    ]
    entries = sum(size for size, _ in arrays)
    entry_bytes = sum(size * width for size, width in arrays) / max(1, entries)
    return Instruction(name, operation, re.findall(r"%([\w.-]+)", operands), attributes, entries, entry_bytes)
