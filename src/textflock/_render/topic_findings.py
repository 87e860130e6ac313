"""What topics show, in sentences for a reader who knows nothing of clustering."""

from textwrap import shorten

import numpy as np

from textflock._core.checks.dates.periods import Periods
from textflock._core.tables import list_records
from textflock._kernels.arrays import Labels
from textflock._readers.reporting import phrase_count
from textflock._render.report.details import Details
from textflock._render.report.texts import noun_of
from textflock._texts.assignment import Assignment
from textflock._texts.result import TextClusters
from textflock._texts.trends import Shift, recent_rows

_LISTED, _COMPARED_VALUES = 3, 8
BLANK = "(blank)"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 or share == 0 else f"{share:.1%}"


def largest_topics(labels: Labels, names: list[str], noun: str) -> list[str]:
    sizes = np.bincount(labels + 1, minlength=len(names) + 1)[1:]
    if not (order := [i for i in np.argsort(-sizes, kind="stable")[:_LISTED] if sizes[i]]):
        return []
    first, *others = order
    found = (
        f"The largest topic is “{names[first]}”, with {phrase_count(int(sizes[first]), noun)} "
        f"({percent(sizes[first] / sizes.sum())})."
    )
    later = " and ".join(f"“{names[i]}” ({percent(sizes[i] / sizes.sum())})" for i in others)
    return [f"{found} Next come{'s' * (len(others) == 1)} {later}." if others else found]


def late_changes(labels: Labels, names: list[str], periods: Periods | None) -> list[str]:
    """The last quarter of the periods, against the others."""
    if periods is None or (n := len(periods.starts)) < 2:
        return []
    first, dated = n - max(1, n // 4), periods.of_text >= 0
    is_late = periods.of_text >= first
    shift = Shift.between(labels[is_late], labels[dated & ~is_late], len(names))
    found = []
    for sign, verb in ((1, "grown"), (-1, "shrunk")):
        if sign * shift.errors[topic := int(np.argmax(sign * shift.errors))] > 0:
            found.append(
                f"“{names[topic]}” has {verb}: its share is {percent(shift.share[topic])} since "
                f"{periods.starts[first]}, and was {percent(shift.other_share[topic])} before."
            )
    return found


def contrasts(labels: Labels, names: list[str], details: Details) -> list[str]:
    """For each column, the topic and value that go together most clearly."""
    found = []
    for column, (values, places) in details.groups.items():
        shifts = [
            Shift.between(labels[places == place], labels[places != place], len(names))
            for place in range(min(len(values), _COMPARED_VALUES))
        ]
        errors = np.array([shift.errors for shift in shifts])
        place, topic = np.unravel_index(errors.argmax(), errors.shape)
        if errors[place, topic] > 0:
            shift = shifts[place]
            found.append(
                f"Where {column} is “{values[place] or BLANK}”, “{names[topic]}” stands out: its "
                f"share is {percent(shift.share[topic])} there, and "
                f"{percent(shift.other_share[topic])} elsewhere."
            )
        else:
            found.append(f"No topic clearly depends on {column}.")
    return found


def compared_with(batch: Assignment) -> str:
    if recent_rows(batch.earlier()[1], batch.days) is None:
        return f"the earlier {noun_of(batch.topics)}s"
    return "the weeks before"


def changes(batch: Assignment) -> list[str]:
    """The new topics, and those whose share has changed most."""
    rows, before = list_records(batch.trend()), compared_with(batch)
    new = [row["name"] for row in rows if row["trend"] == "new"]
    found = [f"New topics: {'; '.join(new)}."] if new else []
    rows.sort(key=lambda row: -abs(row["share"] - row["earlier_share"]))
    for trend in ("up", "down"):
        moved = [
            f"“{row['name']}”, from {percent(row['earlier_share'])} to {percent(row['share'])}"
            for row in rows
            if row["trend"] == trend
        ]
        more = f"; and {len(moved) - _LISTED:,} more" if len(moved) > _LISTED else ""
        if moved:
            found.append(f"{trend.title()} on {before}: {'; '.join(moved[:_LISTED])}{more}.")
    return found or [f"No topic's share has clearly changed from {before}."]


def reading_notes(topics: TextClusters, *, quoting: bool = True) -> list[str]:
    """What the fit left out, and whether languages will part the topics."""
    left_out, found = topics.left_out, []
    if left_out["texts"]:
        note = (
            "Greetings, signatures and other standard wording were left out of "
            f"{phrase_count(left_out['texts'], 'text')}"
        )
        if left_out["quotes"]:
            note += f", among them {left_out['quotes']:,} with a quoted message"
        phrases = [
            f"“{shorten(phrase, 60, placeholder='…')}”"
            for phrase, _ in left_out["phrases"][:_LISTED]
        ]
        found.append(
            note + (f". The commonest: {', '.join(phrases)}." if phrases and quoting else ".")
        )
    if left_out["non_answers"]:
        found.append(f"Non-answers, which are in no topic: {left_out['non_answers']:,}.")
    if len(languages := topics.languages) > 1:
        *others, last = map(str.title, languages)
        note = f"The texts are in {', '.join(others)} and {last}."
        if not topics.has_embeddings:
            note += (
                " Topics will part by language, since they go by words. A multilingual model "
                "(--embeddings) joins them."
            )
        found.append(note)
    return found
