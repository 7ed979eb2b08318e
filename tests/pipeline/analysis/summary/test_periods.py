import pytest

from deadpan.features.errors import DeadpanError
from deadpan.pipeline.analysis.summary.periods import drop_time, name_periods


def read(*dates, every="day", order=None):
    texts = [drop_time(date) for date in dates]
    periods = name_periods({text: f'"{text}"' for text in texts}, every, order)
    return [periods[text] for text in texts]


@pytest.mark.parametrize(
    "date",
    [
        *("2026-03-04", "2026/3/4", "2026-03-04T23:59:01.5-08:00", "2026-03-04 00:10:00 UTC"),
        *("4 March 2026", "March 4th, 2026", "Mar 4, 2026 at 11:05 PM", "04-Mar-26", "20260304"),
        *("Wed Mar 04 20:19:24 +0000 2026", "1772620000", "1772620000123", "4.3.2026 9:15"),
    ],
)
def test_dates_are_read_as_people_type_them(date):
    assert read(date, "25/03/2026") == ["2026-03-04", "2026-03-25"]


def test_a_week_starts_on_monday_and_a_blank_stays_blank():
    dates = "2025-12-31", "2026-01-04", "2026-01-05", ""
    assert read(*dates, every="week") == ["2025-12-29", "2025-12-29", "2026-01-05", ""]
    assert read(*dates, "March 2026", every="month") == ["2025-12", *["2026-01"] * 2, "", "2026-03"]


def test_the_order_of_day_and_month_is_shown_or_told():
    assert (
        read("03/04/26", "03/25/26")[0] == read("03/04/26", order="month-first")[0] == "2026-03-04"
    )
    assert read("03/04/26", order="day-first") == ["2026-04-03"]
    with pytest.raises(DeadpanError, match="--date-order day-first"):
        read("03/04/2026", "05/04/2026")
    with pytest.raises(DeadpanError, match="has the day first, but"):
        read("25/03/2026", "03/25/2026")
    with pytest.raises(DeadpanError, match="no whole date that is day-first"):
        read("03/25/2026", order="day-first")


@pytest.mark.parametrize("date", ["soon", "March 4", "March 2026", "10:30", "2026-02-30", "46085"])
def test_what_is_no_whole_date_is_refused(date):
    with pytest.raises(DeadpanError, match="is no whole date"):
        read(date)
