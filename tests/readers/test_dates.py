import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.readers.dates import parse_dates
from ontology.errors import SafetyKgError

APRIL_3, APRIL_25 = datetime.date(2026, 4, 3), datetime.date(2026, 4, 25)


def format_log(*dates):
    return "id,Date,text\n" + "".join(f'{index},"{date}",He fell.\n' for index, date in enumerate(dates))


@pytest.mark.parametrize(
    "value",
    [
        *("2026-04-25", "2026-04-25T23:30:00-05:00", "2026/4/25 02:00:00 PM Mountain", "2026.04.25", "20260425"),
        *("25/04/2026", "4/25/2026 3:05 PM", "25.04.2026", "14:30 25-04-2026", "4/25/26", "Sat 25/04/2026"),
        *("25 April 2026", "25-Apr-26", "April 25th, 2026", "Saturday, Apr 25, 2026 10:00", "25 aprile 2026"),
        *("2026年4月25日(土)", "２０２６／０４／２５", "令和8年4月25日", "R8.4.25", "民國115年4月25日"),
        *("46137", "46137.5", "1777075200", "1777075200000"),
    ],
)
def test_formats(value):
    assert parse_dates([value], None) == {value: APRIL_25}


@pytest.mark.parametrize("value", ["unknown", "2026", "2026-02-30", "31/31/2026", "12:30", "9999-12-31", "may be 3"])
def test_invalid_dates(value):
    assert parse_dates([value], None) == {}


def test_one_date_determines_the_order_of_its_column(read_content):
    assert [report.date for report in read_content(format_log("03/04/2026", "25/04/2026")).reports] == [
        APRIL_3,
        APRIL_25,
    ]
    assert [report.date for report in read_content(format_log("04/03/2026", "04/25/2026")).reports] == [
        APRIL_3,
        APRIL_25,
    ]


@pytest.mark.parametrize("dates", [["03/04/2026"], ["03/04/2026", "25/04/2026", "04/26/2026"], ["25/04/26"]])
def test_ambiguous_order_is_refused(read_content, dates):
    with pytest.raises(SafetyKgError, match=f"'{dates[0]}' is ambiguous.*--date-order dmy"):
        read_content(format_log(*dates))
    assert read_content(format_log(*dates), date_order="dmy").reports[0].date.month == 4


def test_equal_day_and_month_are_not_ambiguous(read_content):
    assert read_content(format_log("04/04/2026")).reports[0].date == datetime.date(2026, 4, 4)


def test_option_that_the_dates_contradict_is_refused(read_content):
    with pytest.raises(SafetyKgError, match="--date-order mdy cannot read the date '25/04/2026'"):
        read_content(format_log("03/04/2026", "25/04/2026"), date_order="mdy")


def test_missing_and_invalid_dates_are_counted(read_content):
    summary = read_content(format_log("2026-04-03", "", "last week")).summary
    assert (summary.report_count, summary.undated_count) == (3, 2)
    assert "'last week'" in summary.notes[0]


@pytest.mark.parametrize(
    "content", ["Year,Month,Day,text\n2026,April,3,He fell.", "年,月,日,内容\n2026,4,3,転倒した。"]
)
def test_date_in_three_columns(read_content, content):
    assert read_content(content).reports[0].date == APRIL_3


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from([("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%d.%m.%y", "dmy"), ("%y-%m-%d", "ymd")]),
)
def test_a_date_is_right_or_refused(dates, pattern_and_order):
    pattern, order = pattern_and_order
    expected = {date.strftime(pattern): date for date in dates}
    assert parse_dates(expected, order) == expected
    try:
        assert parse_dates(expected, None) == expected
    except SafetyKgError as error:
        assert f"--date-order {order}" in str(error)
