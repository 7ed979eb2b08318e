"""Reading the corpora and files that the params name into one corpus, and describing it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex

from ..errors import DeadpanError, log
from ..reading.messages import quote_names
from ..reading.reader import Labels, read_named_threads
from ..tasks import Task
from ..threads import Label, TaskName, Thread, list_classes
from .catalogue import CORPORA
from .corpus import SECOND, Corpus
from .corrections import read_corrections
from .grades import describe_agreement, drop_grade, label_by_grade, name_teachers, settle_labels
from .parts import AugmentParams, CorpusParams, Part
from .sources.graded import add_grades

_GOOD_ID = regex.compile(r"[^\p{Cc}\p{Cs}]{1,200}")
_TEST_FOLDS = {"test", "testing"}
_TRAINING_FOLDS = {"train", "training", "dev", "development", "val", "valid", "validation"}


def read_corpus(params: CorpusParams) -> Corpus:
    """Read every part's raw threads. A part without a split of its own has no test rows yet."""
    parts, whole, names = params.list_parts(), Corpus([], []), set()
    _refuse_overlap({f"corpus.parts.{key}": part for key, part in parts.items()})
    for key, part in parts.items():
        read, prefix = _read_part(part, params.task), f"{key}:" if params.parts else ""
        read = _grade(read, key) if part.teacher else read
        read = replace(
            read,
            train=sample_threads(read.train, part.max_rows, is_even=part.balance),
            test=sample_threads(read.test, part.max_test_rows, is_even=False),
        )
        for rows, found in zip(whole.splits.values(), read.splits.values(), strict=True):
            rows.extend(replace(row, id=prefix + row.id, corpus=key) for row in found)
        names.add(read.label_names)
    file = params.corrections
    fixes = read_corrections(Path(file).expanduser(), params.task) if file else {}
    return replace(whole, label_names=names.pop() if len(names) == 1 else None, corrections=fixes)


def add_second_corpus(corpus: Corpus, own: CorpusParams, params: AugmentParams) -> Corpus:
    """Add the second corpus's training rows, if there is one, as extra rows."""
    if not params.corpus:
        return corpus
    second = _make_second_part(params)
    if any(_list_origins(second) & _list_origins(part) for part in own.list_parts().values()):
        raise DeadpanError(
            f"augment.corpus is {params.corpus}, whose rows are in the corpus already.\n"
            "Name another corpus, or set it to null."
        )
    read = _read_part(second, own.task).train
    rows = [row if second.grade_share else drop_grade(row) for row in read]
    rows = [replace(row, id=SECOND + row.id, corpus=SECOND) for row in rows]
    return replace(corpus, extra=corpus.extra + rows)


def find_task(params: CorpusParams, raw: Corpus) -> Task:
    """Name the classes as the params do, or else as the columns or the rows' labels do."""
    if params.task == "binary" or params.label_names:
        return Task(params.task, params.label_names)
    if params.task == "multilabel" and (columns := params.reading.list_given("label_column"))[1:]:
        return Task(params.task, columns)
    labels = [*(row.label for row in raw.threads), *raw.corrections.values()]
    names = sorted({name for label in labels for name in list_classes(label)})
    if len(names) < 2:
        raise DeadpanError(
            f"the labels are {quote_names(names)}, but {params.task} needs two or more.",
            "Check {label_column}. If each label has a column, pass {task=multilabel}.",
        )
    return Task(params.task, tuple(sorted(names, key=int) if "".join(names).isdecimal() else names))


def describe_corpus(params: CorpusParams, corpus: Corpus) -> dict[str, Any]:
    """Describe a corpus for scores and cards, which must say what rests on a model's grades."""
    parts = params.list_parts()
    sources = [_describe_part(key, part) for key, part in parts.items()]
    rebuild = "Run `dvc repro` in the workspace that made it."
    if params.name in CORPORA:
        rebuild += f" `deadpan init DIR --corpus {params.name} --preset NAME` makes one like it."
    notes = [CORPORA[part.name].note for part in parts.values() if part.name in CORPORA]
    if taught := [key for key, part in parts.items() if part.teacher]:
        notes.append(
            f"The heads' targets for {', '.join(taught)} are model-labelled in part or whole, by "
            "a large language model's grades."
        )
    files = {SECOND, *(key for key, part in parts.items() if part.train)}
    notes += _note_grades([row for row in corpus.threads if row.corpus in files])
    name = ", ".join(params.parts) or (Path(params.train).name if params.train else params.name)
    return {
        "name": name,
        "note": " ".join(dict.fromkeys(notes)),
        "teacher": name_teachers(corpus.threads),
        "sources": sources,
        **({} if params.task == "binary" else {"task": params.task}),
        "label_names": find_task(params, corpus).names,
        "rebuild": rebuild,
    }


def _note_grades(rows: list[Thread]) -> list[str]:
    if not (teachers := name_teachers(rows)):
        return []
    n_graded = sum(bool(row.teacher) and row.grade is not None for row in rows)
    # The note is Markdown in a card, where a name from a user's file must stay text.
    quoted = " ".join(teachers.replace("`", "'").split())
    return [
        f"{n_graded:,} of your {len(rows):,} rows are model-labelled, by `{quoted}`. Where a row "
        "has no other label, scores measure agreement with that model and not with people."
    ]


def _describe_part(key: str, part: Part) -> dict[str, Any]:
    entry = CORPORA.get(part.name)
    return {
        "part": key,
        "name": Path(part.train).name if part.train else part.name,
        "credit": entry.credit if entry else "",
        "licence": entry.licence if entry else "",
        "weight": part.weight,
    }


def _read_part(part: Part, task: TaskName) -> Corpus:
    if not part.train:
        if (kind := CORPORA[part.name].task.kind) != task:
            raise DeadpanError(
                f"the corpus {part.name} is {kind}, but the task is {task}.",
                f"Name another corpus, or pass {{task={kind}}}.",
            )
        return CORPORA[part.name].read()
    train, names = _read_file(part.train, part, "required", task)
    corpus = replace(follow_published_split(train), label_names=names)
    if part.test and corpus.test:
        raise DeadpanError(
            f"{part.train} has rows whose fold is test, and {part.test} is given as well.\n"
            "Give the test rows in one way."
        )
    if part.test:
        corpus.test.extend(_read_file(part.test, part, "optional", task)[0])
    return corpus


def _grade(corpus: Corpus, key: str) -> Corpus:
    """Look up the bundled teacher's grades, unless the rows come with a model's."""
    train = corpus.train if name_teachers(corpus.train) else add_grades(corpus.train)
    if all(row.grade is None for row in train):
        raise DeadpanError(
            f"corpus.parts.{key} has teacher, but the teacher graded none of its rows.\n"
            "Remove it, or grade your file with `deadpan label`: the bundled grades are of the "
            "public corpora alone."
        )
    return replace(corpus, train=train)


def follow_published_split(rows: list[Thread]) -> Corpus:
    """Set apart the rows whose fold is `test`. `train` and `dev` say only that a row is not."""
    corpus = Corpus([], [])
    for row in rows:
        fold = (row.fold or "").strip().casefold()
        plain = replace(row, fold=None) if fold in _TEST_FOLDS | _TRAINING_FOLDS else row
        (corpus.test if fold in _TEST_FOLDS else corpus.train).append(plain)
    return corpus


def _make_second_part(params: AugmentParams) -> Part:
    values = {"name": "files", "train": params.file} if params.file else {"name": params.corpus}
    return Part.parse(values, "augment.corpus")


def _refuse_overlap(parts: dict[str, Part]) -> None:
    seen: dict[str, str] = {}
    for where, part in parts.items():
        for origin in _list_origins(part):
            if seen.setdefault(origin, where) != where:
                raise DeadpanError(f"{seen[origin]} and {where} both read {origin}. Remove one.")


def _list_origins(part: Part) -> set[str]:
    """Name the corpora and files that a part's rows come from."""
    if part.train:
        return {str(Path(file).expanduser().resolve()) for file in (part.train, part.test) if file}
    return {"figlang-twitter", "figlang-reddit"} if part.name == "figlang-both" else {part.name}


def _read_file(
    file: str, part: Part, labels: Labels, task: TaskName
) -> tuple[list[Thread], tuple[str, ...] | None]:
    path = Path(file).expanduser()
    threads, names = read_named_threads(path, part.reading.for_task(task), labels)
    if not threads:
        raise DeadpanError(f"{path} holds no rows. Give a file of posts.")
    for name, count in Counter(thread.id for thread in threads).items():
        if count > 1:
            problem = f"is used by {count} rows"
        elif not _GOOD_ID.fullmatch(name):
            problem = "is empty, over 200 characters, or holds a control character"
        else:
            continue
        raise DeadpanError(
            f"{path}: the id {name[:60]!r} {problem}, but states and labels are matched by id.",
            "Name a column of unique ids with {id_column}, or number the rows with {id_column=}.",
        )
    if agreement := describe_agreement(threads):
        log.info(f"{path}: {agreement}")
    # With `teacher`, a row's label and its grade are mixed, so both stay.
    return list(map(label_by_grade, threads)) if part.teacher else settle_labels(threads), names


def sample_threads(rows: Sequence[Thread], limit: int | None, *, is_even: bool) -> list[Thread]:
    """Keep up to `limit` rows by their hashes, so that a higher limit only adds rows.

    With `is_even`, the labels take turns for as long as both have rows.
    """
    if limit is None:
        return list(rows)
    ranks, n_seen = {}, Counter[Label | None]()
    for place in sorted(range(len(rows)), key=lambda place: _draw_lot(rows[place])):
        label = rows[place].label if is_even else None
        ranks[place] = n_seen[label]
        n_seen[label] += 1
    return [rows[place] for place in sorted(sorted(ranks, key=ranks.__getitem__)[:limit])]


def _draw_lot(row: Thread) -> bytes:
    return hashlib.sha256((row.group or row.id).encode("utf-8", "surrogatepass")).digest()
