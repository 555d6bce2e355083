"""When a schedule runs."""

from datetime import UTC, datetime, timedelta

import pytest

from debiasflow import InputError
from debiasflow.flows.supervision.timing import parse_timing


@pytest.mark.parametrize(
    ("cron", "interval", "timezone", "message"),
    [
        (None, None, "UTC", "Give one of"),
        ("* * * * *", "5", "UTC", "Give one of"),
        ("* * * * *", None, "Mars/Olympus", "no time zone"),
        ("* * * * *", None, "", "no time zone"),
        ("* * * * *", None, "Europe", "no time zone"),
        *[(cron, None, "UTC", "not a cron") for cron in ("", "weekly", "61 * * * *", "0 0 30 2 *")],
        *[(None, text, "UTC", "not an interval") for text in ("", "0", "-5", "1.5h", "3y", "99999999w")],
    ],
)
def test_bad_timings_are_refused(cron, interval, timezone, message):
    with pytest.raises(InputError, match=message):
        parse_timing(cron, interval, timezone).next_run()


@pytest.mark.parametrize(("cron", "interval", "hour"), [("0 3 * * 1", None, 3), (None, "1w", 0)])
@pytest.mark.parametrize("timezone", ["UTC", "Asia/Kolkata", "Australia/Sydney", "Europe/Paris"])
def test_the_next_run_is_by_the_local_clock(cron, interval, hour, timezone):
    when = parse_timing(cron, interval, timezone).next_run()
    assert (when.weekday(), when.hour, when.minute, str(when.tzinfo)) == (0, hour, 0, timezone)
    assert timedelta() < when - datetime.now(UTC) < timedelta(days=8)
