"""From annotators' answers to one label and one grade a post."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ...threads import Label
from ..messages import quote_names
from ..records import get, is_empty
from ..roles.annotations import (
    UNSENT,
    Answer,
    Vote,
    average_shares,
    list_answers,
    parse_number,
    read_classes,
    read_grade,
)
from ..roles.columns import Columns
from ..roles.label_columns import choose_grade, choose_labels
from ..site_formats.entries import list_annotations, shows
from ..site_formats.finder import FoundPost
from ..values import (
    know_label,
    names_sarcasm,
    read_label,
    read_text,
    simplify_label,
    translate_label,
)

_JOINTS = lazy_regex(r"\s*+[#|;,]\s*+")


@dataclass(slots=True)
class Decision:
    """What a post's votes and its grade come to."""

    label: Label | None = None
    name: str = ""
    """The label as the file spells it."""
    grade: float | None = None
    teacher: str | None = None
    excuse: str = ""
    """Why it has neither a label nor a grade, where that is no fault of the file's."""


class Labeller:
    """Reads one file's labels."""

    def __init__(self, columns: Columns, class_names: dict[str, list[str]]) -> None:
        self.columns, self.grade_column = choose_labels(columns), choose_grade(columns)
        self._site_format, self._reading = columns.site_format, columns.reading
        self._messages, self._class_names = columns.messages, class_names
        self._threshold, self._positive = self._reading.label_threshold, self._reading.positive
        if self._positive is not None:
            self._positive = self._reading.list_given("positive")
        self.seen: dict[str, str] = {}
        """The first labels that were met, simplified and as the file spells them."""
        self.tallies: Counter[tuple[int, int]] = Counter()
        """How many posts had so many votes for sarcasm, and so many against."""
        samples = columns.samples
        cells = [list_answers(value) for name in self.columns for value in samples.get(name, ())]
        tags = {tag for answers in cells for answer in answers for tag in answer}
        is_listed = any("*" in pattern and pattern != "*" for pattern in self._site_format.label)
        # One annotator's tags never repeat, but several annotators' votes do.
        self._has_votes = is_listed or any(len({*map(tuple, c)}) < len(c) for c in cells)
        self._has_shares = all(0 <= parse_number(tag) <= 1 for tag in tags)
        has_negatives = any(know_label(tag) is False or tag[0].isdigit() for tag in tags)
        self._is_checkbox = bool(tags) and not has_negatives
        # Where labels are put to annotators one by one, an answer about anger isn't about sarcasm.
        has_questions = "reject" in samples.get(self._site_format.verdict, ())
        self._has_questions = has_questions and any(map(self._is_about_sarcasm, tags))

    def read(self, post: FoundPost) -> list[Vote] | None:
        """Return a row's votes: none if it was skipped, and None if its cell is just empty."""
        record, site_format, answers, n_blank = post.fields, self._site_format, [], 0
        n_sent = (
            len(list_annotations(record))
            if site_format.has_results
            else shows(record, site_format.submitted)
        )
        for column in self.columns:
            cell, states = get(record, column), get(record, f"{column}.status")
            if self._threshold is not None and (shares := average_shares(cell)):
                return [shares]
            listed = list_answers(cell, are_votes=self._has_votes)
            n_blank += max(n_sent - (0 if cell == [] else len(listed)), 0) * self._is_checkbox
            if isinstance(states, list) and len(states) == len(listed):
                listed = [[] if s in UNSENT else a for a, s in zip(listed, states, strict=True)]
            answers += [self._name_classes(column, self._split_tags(answer)) for answer in listed]
        if not (answers or n_blank) or shows(record, site_format.void):
            return [] if site_format.label else None
        if own := self._reading.own_labels:
            answers = [[translate_label(tag, own, post.where) for tag in tags] for tags in answers]
        is_one_label = not isinstance(get(record, self.columns[0]), list)
        if self._has_questions and is_one_label:
            answers = [list(filter(self._is_about_sarcasm, tags)) for tags in answers]
        votes = [vote for tags in answers if tags for vote in self._vote(tags, post.where)]
        if site_format.verdict and record.get(site_format.verdict) == "reject":
            # "Not this label" says something only if the label was one of the two.
            known = [v for v in votes if is_one_label and (v.score or know_label(v.name) is False)]
            return [Vote(1 - vote.score, f"not {vote.name}") for vote in known]
        if n_blank:
            self._messages.tell("blank", f"{post.where}: ticking nothing counts as not sarcastic.")
        return votes + [Vote(0, "not sarcastic")] * n_blank

    def decide(self, post: FoundPost, votes: list[Vote] | None) -> Decision:
        """Take the majority's label or the mean rating's, and the post's grade."""
        found, mean = Decision(), fmean(vote.score for vote in votes) if votes else 0.5
        if votes and self._threshold is None:
            n_for = sum(vote.score > 0.5 for vote in votes)
            self.tallies[n_for, len(votes) - n_for] += 1
        if votes and self._threshold is not None:
            found.label = mean >= self._threshold
            if mean == self._threshold:
                self._messages.tell("level", f"{post.where}: exactly {mean:g} counts as sarcastic.")
        elif votes and mean != 0.5:
            found.label = mean > 0.5
            found.name = next(vote.name for vote in votes if vote.score == found.label)
        if self.grade_column:
            found.grade = read_grade(get(post.fields, self.grade_column[0]), post.where)
        elif votes and self._reading.grade_column is None:
            grades = [vote.grade for vote in votes if vote.grade is not None]
            found.grade = fmean(grades) if grades else None
        if self.grade_column and found.grade is not None:
            found.teacher = read_text(post.fields.get("teacher"), "grade", post.where) or None
        if found.label is None and found.grade is None:
            ungraded = "ungraded" if self.grade_column else ""
            found.excuse = ungraded if votes is None else "tied" if votes else "skipped"
        return found

    def _is_about_sarcasm(self, tag: str) -> bool:
        return names_sarcasm(tag) or bool(self._positive and read_label(tag, self._positive, ""))

    def _split_tags(self, answer: Answer) -> Answer:
        """Part tags that a tool has joined, as in "angry#sarcastic"."""
        if len(answer) != 1 or answer[0][0].isdigit() or self._is_about_sarcasm(answer[0]):
            return answer
        tags = list(filter(None, _JOINTS.split(answer[0])))
        return tags if any(map(self._is_about_sarcasm, tags)) else answer

    def _name_classes(self, column: str, answer: Answer) -> Answer:
        names = self._class_names.get(column.rpartition(".")[2])
        if not names or self._threshold is not None:
            return answer
        own = self._reading.own_labels or ()
        is_own = {*map(simplify_label, names)} == {*map(simplify_label, own)}
        if self._positive is None:
            is_named = is_own or any(map(names_sarcasm, names))
        else:
            is_named = any(read_label(name, self._positive, "") for name in names)
        by_number = {str(number): name for number, name in enumerate(names)} if is_named else {}
        # Hugging Face gives -1 to a row without a label.
        tags = [by_number.get(tag, tag) for tag in answer if tag != "-1"]
        is_one_of_many = is_named and not is_own and sum(map(bool, map(know_label, names))) == 1
        if self._positive is None and is_one_of_many:
            return [tag if know_label(tag) or tag not in names else "0" for tag in tags]
        return tags

    def _vote(self, tags: Answer, where: str) -> list[Vote]:
        if self._threshold is not None:
            return [self._read_rating(tag, where) for tag in tags]
        for tag in tags:
            if len(self.seen) < 100 or self._is_about_sarcasm(tag):
                self.seen.setdefault(simplify_label(tag), tag)
        if self._positive is not None:
            votes = [Vote(bool(read_label(tag, self._positive, where)), tag) for tag in tags]
            # [5, 2] and ["yes", "no"] are two annotators, and ["irony", "humour"] is one.
            if all(know_label(tag) is not None or tag[0].isdigit() for tag in tags):
                return votes
            return [max(votes, key=lambda vote: vote.score)]
        known = [tag for tag in tags if know_label(tag) is not None and not tag[0].isdigit()]
        return [Vote(bool(read_label(tag, None, where)), tag) for tag in known or tags]

    def _read_rating(self, tag: str, where: str) -> Vote:
        rating = parse_number(tag)
        if not abs(rating) < 1e100:
            raise DeadpanError(
                f"{where}: the rating {quote_names([tag])} is not a number.",
                "Correct it, or name the sarcastic value with {positive}.",
            )
        return Vote(rating, tag, rating if self._has_shares and 0 <= rating <= 1 else None)


class ClassLabeller(Labeller):
    """Reads classes by their names: one a post, or for multilabel any number."""

    def __init__(self, columns: Columns, class_names: dict[str, list[str]]) -> None:
        super().__init__(columns, class_names)
        self._is_multilabel, own = self._reading.own_task == "multilabel", self._reading.own_labels
        names = self._reading.list_given("label_column") or (own if self.columns[1:] else ()) or ()
        self._ticked = names if self._is_multilabel and names[1:] else ()
        """The label of each column, where each label has one."""
        if self._ticked and own and set(names) != set(own):
            raise DeadpanError(
                f"the labels are {quote_names(own)}, but the columns are {quote_names(names)}.",
                "Give {label_column} a column for each label, under the label's name.",
            )
        is_filled = any(columns.samples.get(name) for name in self.columns)
        if len(self.columns) < len(self._ticked) or (self._is_multilabel and not is_filled):
            self.columns = ()

    def read(self, post: FoundPost) -> list[Vote] | None:
        if not self.columns or shows(post.fields, self._site_format.void):
            return [] if self._site_format.label else None
        names = [name for n in range(len(self.columns)) for name in self._list_names(post, n)]
        if self._is_multilabel:
            return [Vote(1, "", label=tuple(sorted(set(names))))]
        votes = [Vote(1, name, label=name) for name in names]
        return votes if votes or self._site_format.label else None

    def decide(self, post: FoundPost, votes: list[Vote] | None) -> Decision:
        """Take the commonest answer."""
        top = Counter(vote.label for vote in votes or ()).most_common(2)
        if top and (len(top) == 1 or top[0][1] > top[1][1]):
            return Decision(top[0][0])
        return Decision(excuse="" if votes is None else "tied" if votes else "skipped")

    def _list_names(self, post: FoundPost, place: int) -> list[str]:
        cell = get(post.fields, column := self.columns[place])
        if self._is_multilabel and is_empty(cell):
            self._messages.tell("blank", f"{post.where}: a blank cell counts as no such label.")
        names = read_classes(cell, post.where, may_be_joined=self._is_multilabel)
        if not self._ticked:
            spelt = dict(enumerate(self._class_names.get(column.rpartition(".")[2], ())))
            # Hugging Face numbers its classes, and gives -1 to a row without a label.
            spelt = {"-1": "", **{str(n): name for n, name in spelt.items()}} if spelt else {}
            return list(filter(None, (spelt.get(name, name) for name in names)))
        if None in (ticks := [know_label(name) for name in names]):
            raise DeadpanError(
                f"{post.where}: {quote_names([column])} is {quote_names(names)}, but says whether "
                "a post has that label.\nUse 1/0, true/false or yes/no."
            )
        return [self._ticked[place]] if 2 * ticks.count(True) > len(ticks) else []
