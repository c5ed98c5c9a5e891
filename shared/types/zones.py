"""A time zone, by its IANA name."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator


def _known(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("give the IANA name of a time zone, such as Europe/Oslo") from None


TimeZone = Annotated[str, AfterValidator(_known)]
