"""BabyAI's instructions, and their sentences.

description = ("the" | "a") [colour] kind [location]
clause      = "go to" description | "pick up" description | "open" description
            | "put" description "next to" description
group       = clause ["and" clause]
instruction = group [(", then" | "after you") group]
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from voxgym.core import checks
from voxgym.worlds.entity import CARRIABLE, COLORS

ARTICLES = ("the", "a")
NOUNS = ("object", *CARRIABLE, "door")
LOCATIONS = ("on your left", "on your right", "in front of you", "behind you")
VERBS = ("go to", "pick up", "open", "put")
AND, THEN, AFTER = LINKS = ("and", ", then", "after you")
NEXT_TO = "next to"

NOUNS_OF_VERB = {"go to": NOUNS, "pick up": NOUNS[:-1], "open": NOUNS[-1:], "put": NOUNS[:-1]}
_LINK_OF_PHRASE = {"then": THEN, "and then": THEN, AFTER: AFTER, AND: AND}
_SPELLINGS = {"gray": "grey", "an": "a"}
_PAUSE = re.compile(r"[,.;!][,.;!\s]*(?=$|then\b|after\b|and\s+then\b)")
_PAUSE_BEFORE_AND = re.compile(r"[,;]\s*(?=and\b)")


class Description(NamedTuple):
    """The things of a kind, a colour and a location. The noun `object` stands for any kind."""

    noun: str
    color: str | None = None
    location: str | None = None
    article: str = "the"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.article, self.color, self.noun, self.location)))


class Clause(NamedTuple):
    """One thing to do. Only `put` has a second description."""

    verb: str
    thing: Description
    next_to: Description | None = None

    def __str__(self) -> str:
        return f"{self.verb} {self.thing}" + (f" {NEXT_TO} {self.next_to}" if self.next_to else "")


class Instruction(NamedTuple):
    """Up to four clauses in the order in which they are said, with one of `LINKS` between each two."""

    clauses: tuple[Clause, ...]
    links: tuple[str, ...] = ()

    @classmethod
    def parse(cls, sentence: str) -> Self:
        """Reads a sentence as people type it: letter case, spacing and punctuation between clauses are free.

        Raises:
            ValueError: naming the first word that the grammar does not allow.
        """
        words = _Words(sentence)
        clauses: list[Clause] = [_clause(words)]
        links: list[str] = []
        while words.remain:
            allowed = [AND] * (links[-1:] != [AND]) + [THEN, AFTER] * (set(links) <= {AND})
            if AND not in allowed:
                words.refuse_another_and()
            phrases = [phrase for phrase, link in _LINK_OF_PHRASE.items() if link in allowed]
            links.append(_LINK_OF_PHRASE[words.expect(phrases)])
            clauses.append(_clause(words))
        return cls(tuple(clauses), tuple(links))

    @property
    def is_later(self) -> tuple[bool, ...]:
        """For each clause, whether it counts only once the other group is done."""
        said = [self.links[:place] for place in range(len(self.clauses))]
        return tuple(THEN in links or (AFTER in self.links and AFTER not in links) for links in said)

    def __str__(self) -> str:
        rest = (f" {link} {clause}" for link, clause in zip(self.links, self.clauses[1:], strict=True))
        return (str(self.clauses[0]) + "".join(rest)).replace(" ,", ",")


class _Words:
    """The words of a sentence, read from left to right."""

    def __init__(self, sentence: str) -> None:
        text = _PAUSE.sub(" ", sentence.lower())
        # Beside "after you", a comma before "and" suggests another grouping, so it stays and is refused.
        self._typed = (text if "after" in text else _PAUSE_BEFORE_AND.sub(" ", text)).split()
        self._words = [_SPELLINGS.get(word, word) for word in self._typed]
        self._place = 0
        self._offered: list[str] = []

    @property
    def remain(self) -> bool:
        return self._place < len(self._words)

    def accept(self, phrases: Sequence[str]) -> str | None:
        """Reads the phrase that the next word begins, if there is one."""
        self._offered += phrases
        begun = [phrase for phrase in phrases if self._follows(phrase.split()[:1])]
        for phrase in begun:
            if self._follows(phrase.split()):
                self._place, self._offered = self._place + len(phrase.split()), []
                return phrase
        if begun:
            while any(self._follows(phrase.split()[:1]) for phrase in begun):
                begun = [phrase.partition(" ")[2] for phrase in begun if self._follows(phrase.split()[:1])]
                self._place += 1
            raise self._refusal(begun)
        return None

    def expect(self, phrases: Sequence[str]) -> str:
        if (phrase := self.accept(phrases)) is None:
            raise self._refusal(self._offered)
        return phrase

    def refuse_another_and(self) -> None:
        if self._follows(["and"]) and not self._follows(["and", "then"]):
            raise ValueError(
                f"word {self._place + 1} of the instruction is 'and', which joins at most two clauses"
            )

    def _follows(self, words: list[str]) -> bool:
        return self._words[self._place : self._place + len(words)] == words

    def _refusal(self, phrases: Sequence[str]) -> ValueError:
        found = (
            f"word {self._place + 1} of the instruction is {checks.shown(self._typed[self._place])}"
            if self.remain
            else "the instruction ends" + (f" at {checks.shown(self._typed[-1])}" if self._words else "")
        )
        return ValueError(f"{found}; expected {' or '.join(map(repr, phrases)) or 'its end'}")


def _clause(words: _Words) -> Clause:
    verb = words.expect(VERBS)
    thing = _description(words, NOUNS_OF_VERB[verb])
    if verb != "put":
        return Clause(verb, thing)
    words.expect([NEXT_TO])
    return Clause(verb, thing, _description(words, NOUNS))


def _description(words: _Words, nouns: Sequence[str]) -> Description:
    article, color, noun = words.expect(ARTICLES), words.accept(COLORS), words.expect(nouns)
    return Description(noun, color, words.accept(LOCATIONS), article)
