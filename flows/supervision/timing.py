"""When a schedule runs."""

import asyncio
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from debiasflow.core.errors import InputError

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST = timedelta(days=366)
# Intervals count from a fixed Monday midnight. Counted from the start, each restart would put the run off.
_ANCHOR = datetime(2024, 1, 1)


@dataclass(frozen=True)
class Timing:
    rule: dict[str, Any]  # the arguments of Prefect's schedule

    def next_run(self) -> datetime:
        """By the scheduler's own rules, which take seconds to import."""
        from prefect.server.schemas.schedules import CronSchedule, IntervalSchedule

        kind = CronSchedule if "cron" in self.rule else IntervalSchedule
        try:
            first = asyncio.run(kind(**self.rule).get_dates(n=1, start=datetime.now(UTC)))[0]
        except (ValueError, IndexError):
            raise InputError(
                f'{self.rule.get("cron")!r} is not a cron schedule that ever runs. Try "0 3 * * 1".'
            ) from None
        return datetime.fromtimestamp(first.timestamp(), ZoneInfo(self.rule["timezone"]))


def parse_timing(cron: str | None, interval: str | None, timezone: str) -> Timing:
    if (cron is None) == (interval is None):
        raise InputError('Give one of --cron (like "0 3 * * 1") and --interval (like 6h).')
    try:
        zone = ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        raise InputError(f"There is no time zone {timezone!r}. Use a name like Europe/Paris.") from None
    if interval is None:
        return Timing({"cron": cron, "timezone": timezone})
    parts = re.fullmatch(r"\s*([1-9][0-9]{0,7})\s*([smhdw]?)\s*", interval.lower())
    if not parts or (period := timedelta(seconds=int(parts[1]) * _UNITS[parts[2]])) > _LONGEST:
        raise InputError(
            f"{interval!r} is not an interval of up to a year. "
            "Use seconds, or a whole number and a unit: 30m, 6h, 1d, 2w."
        )
    return Timing({"interval": period, "anchor_date": _ANCHOR.replace(tzinfo=zone), "timezone": timezone})
