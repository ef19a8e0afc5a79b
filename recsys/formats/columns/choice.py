"""Gives a table's columns their roles, and collects a question wherever one stays open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from recsys.errors import expect_among
from recsys.formats.answers import Answers
from recsys.formats.columns.column import Column, Odds
from recsys.formats.questions import Question, Reply
from recsys.formats.roles import ROLES, called
from recsys.formats.tables.header import Layout

NONE = "none"
"""Given in place of a column, this says that no column has the role."""


class Choice:
    """Holds the roles that are decided so far, starting with those that the user has named."""

    def __init__(self, layout: Layout, answers: Answers, allowed: Sequence[str]) -> None:
        self.layout, self.allowed = layout, allowed
        self.columns = [
            Column(place, name if layout.has_header else "", layout.cells(place))
            for place, name in enumerate(layout.names)
        ]
        self.roles: dict[str, Column] = {}
        self.decided: set[str] = set()
        """These roles have a column, or are known to have none."""
        self.dismissed: set[int] = set()
        """These columns would have had a role, of which the user says that no column has it."""
        self.questions: list[Question] = []
        self.faults: dict[str, str] = {}
        """By role, this says what is wrong with the user's answer."""
        for role, name in answers.columns.items():
            expect_among(role, allowed, "column role")
            column = self._find(name)
            if not column and name.lower() != NONE:
                self.faults[role] = f"There is no column {name}."
            elif column and column not in self.free:
                self.faults[role] = f"Column {name} cannot have two roles."
            else:
                self.decide(role, column)

    @property
    def free(self) -> list[Column]:
        taken = {column.place for column in self.roles.values()} | self.dismissed
        return [column for column in self.columns if column.place not in taken]

    def has(self, *roles: str) -> bool:
        """Tells whether any of the roles has a column."""
        return not self.roles.keys().isdisjoint(roles)

    def called(self, usual: str) -> list[Column]:
        places = called([column.heading for column in self.columns], *usual.split())
        return [column for column in self.free if column.place in places]

    def decide(self, role: str, column: Column | None) -> None:
        """Gives a role to a column, or to none, unless the role is decided already."""
        if column and role not in self.decided:
            self.roles[role] = column
        elif column and role not in self.roles:
            self.dismissed.add(column.place)
        self.decided.add(role)

    def place(self, places: Mapping[str, int]) -> None:
        """Takes the roles of a known layout, as far as the user has not said otherwise."""
        for role, place in places.items():
            if role in self.allowed and self.columns[place] in self.free:
                self.decide(role, self.columns[place])

    def take(self, role: str, *headings: str, kinds: Sequence[str] = ()) -> None:
        """Gives a role to the column with its usual heading, or a given one, if the values fit."""
        for usual in headings or ROLES[role].headings:
            found = [own for own in self.called(usual) if own.holds(*kinds or ROLES[role].fits)]
            if len(found) > 1 and role in ("user", "song", "artist", "title", "plays", "score"):
                self.ask(role, found[0], found[1:])
            elif found:
                self.decide(role, found[0])

    def left_over(self, role: str, least: Odds = Odds.LOW) -> list[Column]:
        """Returns the free columns that could have a role, the likeliest first."""
        found = [] if role in self.decided else [c for c in self.free if c.odds(role) >= least]
        return sorted(found, key=lambda own: (-own.odds(role), -own.likeness(role)))

    def consider(self, role: str, least: Odds = Odds.LOW, likely: Odds = Odds.EVEN) -> None:
        """Asks if a free column has `least` odds. It is the likely answer with `likely` odds."""
        if found := self.left_over(role, least):
            best = found[0] if found[0].odds(role) >= likely else None
            self.ask(role, best, [own for own in found if own is not best])

    def require(self, role: str) -> None:
        """Asks for a role that the file cannot do without, even if the answer was none."""
        if not self.has(role):
            self.decided.discard(role)
            if found := self.left_over(role) or self.free:
                self.ask(role, found[0], found[1:])

    def ask(self, role: str, likely: Column | None, others: Sequence[Column] = ()) -> None:
        """Notes a question about an open role, and goes on with its likely answer."""
        if role in self.decided:
            return
        names = [self.layout.names[own.place] for own in (likely, *others) if own]
        names = list(dict.fromkeys(names))
        problem = f"It is not clear which column is the {ROLES[role].label}"
        problem += f": it could be {' or '.join(names[:3])}." if names else "."
        otherwise = [] if likely else [self.reply(role, own) for own in others[:1]]
        if likely and role not in ("user", "song", "score"):
            otherwise = [self.reply(role, None)]
        self.questions.append(Question(problem, [self.reply(role, likely)], otherwise))
        self.decide(role, likely)

    def reply(self, role: str, column: Column | None) -> Reply:
        """Names a column by its heading, or by its number if another has the same heading."""
        if column is None:
            return Reply("columns", NONE, role)
        is_unique = self._find(column.heading) is column
        return Reply("columns", column.heading if is_unique else str(column.place + 1), role)

    def _find(self, name: str) -> Column | None:
        headings = [heading.lower() for heading in self.layout.names]
        if name.lower() in headings:
            return self.columns[headings.index(name.lower())]
        return next((own for own in self.columns if name == str(own.place + 1)), None)


def choose(
    layout: Layout, answers: Answers, allowed: Sequence[str], rules: Callable[[Choice], None]
) -> tuple[Layout, list[Question]]:
    """Returns the layout under the likely answers, and the questions that they answer.

    The rules run again with those answers until nothing is open, so that a user who gives them
    meets no further question.
    """
    questions: list[Question] = []
    while True:
        choice = Choice(layout, answers, allowed)
        rules(choice)
        found = [
            Question(fault, [choice.reply(role, choice.roles.get(role))])
            for role, fault in choice.faults.items()
        ]
        found = [own for own in found + choice.questions if own not in questions]
        if not found:
            places = {role: column.place for role, column in choice.roles.items()}
            return replace(layout, roles=places), questions
        questions += found
        likely = {reply.key: reply.value for own in found for reply in own.likely}
        answers = replace(answers, columns={**answers.columns, **likely})
