"""Moments in time, as people write them and as seconds since 1970 in UTC."""

from datetime import UTC, date, datetime

from recsys.errors import SonglabError, wrong_kind

DAY = 86_400
END_OF_TIME = 2**32 - 1
UNDATED = DAY
"""In a log with dates, an earlier time stands for a play whose date is not known."""

Date = str | date


def to_seconds(given: object, name: str) -> int:
    """A moment without a zone is in UTC. Plain seconds serve for a log that has no dates."""
    if not isinstance(given, str | date):
        raise wrong_kind(given, name, 'a date, such as "2024-03-01"')
    text = str(given).strip()
    try:
        moment = datetime.fromisoformat(text)
        seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except ValueError:
        seconds = int(text) if text.isdecimal() and len(text) < 11 else -1
    if not 0 <= seconds <= END_OF_TIME:
        raise SonglabError(
            f"{name} must be a date from 1970 on, such as 2024-03-01 or 2024-03-01T10:00, "
            f"not '{text[:60]}'."
        )
    return seconds


def iso_time(seconds: int) -> str:
    """Such as 2024-03-01T10:00:05Z."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def short_iso_time(seconds: int) -> str:
    """Midnight is its date alone."""
    return iso_time(seconds).removesuffix("T00:00:00Z")


def day(seconds: int, is_date: bool = True) -> str:
    """Such as 1 March 2024, or "day 12" in a log that counts from an unknown start."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return f"{moment.day} {moment:%B %Y}" if is_date else f"day {seconds // DAY:,}"


def day_and_time(seconds: int, is_date: bool = True) -> str:
    clock = f" at {datetime.fromtimestamp(seconds, UTC):%H:%M} UTC" if seconds % DAY else ""
    return day(seconds, is_date) + clock
