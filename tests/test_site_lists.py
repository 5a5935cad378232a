from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import SdkError
from sdk.service.expiry import last_days
from sdk.service.list_file import read_list
from sdk.service.lists import PlateList, is_allowed

PLATES = {"粤B12345": "张三, 3栋", "京AD01234": ""}


def saved(folder, text, encoding="utf-8", name="list.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'plate,note\n粤B12345,"张三, 3栋"\n京AD01234,\n',
        "序号;车牌颜色;车牌号码;备注\r\n1;蓝;粤b·12345 ;张三, 3栋\r\n;;;\r\n2;绿;京A D０1234\r\n",
        "Plates\t\n\t\nNote\t Licence plate \n张三, 3栋\t粤B-12345\n\t京AD01234",
        'sep=,\n住户,,\nunit,车牌号,备注\nA1001,粤B12345,"张三, 3栋"\nA1002,京AD01234,\n',
    ],
    ids=["plain", "semicolons", "title", "other-codes"],
)
def test_lists_as_excel_saves_them(tmp_path, text, encoding):
    entries = read_list(saved(tmp_path, text, encoding))
    assert (entries.notes, entries.skipped_rows) == (PLATES, [])


@pytest.mark.parametrize("text", ["粤B12345\n京AD01234\n", "who,car\n张三,粤B12345,13800000000\n李四,京AD01234\n"])
def test_with_no_heading_the_only_column_of_plates_is_taken(tmp_path, text):
    assert read_list(saved(tmp_path, text, "gbk")).notes.keys() == PLATES.keys()


@pytest.mark.parametrize(
    ("text", "cause"), [("A1001,粤B12345\n", "heading `plate`"), ("who\nme\n", "heading"), ("PK\x03\x04", "workbook")]
)
def test_an_unclear_file_is_refused(tmp_path, text, cause):
    with pytest.raises(SdkError, match=cause):
        read_list(saved(tmp_path, text))


def test_a_plate_that_excel_has_spoilt_is_reported(tmp_path):
    plates = PlateList("deny", saved(tmp_path, "plate\nAB123CD\n?B12345\n1.00E+23\n"))
    assert len(plates) == 1 and "row 3, 4" in plates.problem


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_list_from_a_german_excel(tmp_path, encoding):
    text = "Kennzeichen;Name;Bemerkung\r\nTÜ-XY 99;Müller;Büro 3\r\nM-AB 1234;Schmidt;\r\n"
    assert read_list(saved(tmp_path, text, encoding)).notes == {"TÜXY99": "Büro 3", "MAB1234": ""}


@pytest.mark.parametrize(("plate", "encoding"), [("鲁A12345", "gbk"), ("豫A12345", "gbk"), ("ČK123AB", "cp1250")])
def test_a_plate_whose_encoding_cannot_be_told_is_reported(tmp_path, plate, encoding):
    plates = PlateList("deny", saved(tmp_path, f"plate\n{plate}\n", encoding))
    assert len(plates) == 0 and "row 2" in plates.problem and "UTF-8" in plates.problem


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2027-03-01", "2027/3/1 0:00", "2027年3月1日", "01.03.2027"], [date(2027, 3, 1)] * 4),
        (["1/3/2027", "31/3/2027"], [date(2027, 3, 1), date(2027, 3, 31)]),
        (["1/3/2027", "3/31/2027"], [date(2027, 1, 3), date(2027, 3, 31)]),
        (["1/3/2027", "3/3/2027", "2027-03-31"], [None, date(2027, 3, 3), date(2027, 3, 31)]),
        (["1/3/2027", "31/3/2027", "3/31/2027"], [None, date(2027, 3, 31), date(2027, 3, 31)]),
        (["", "长期", "soon", "46447", "27/3/1", "2027-02-30"], [date.max, date.max, None, None, None, None]),
    ],
)
def test_dates_of_expiry(cells, days):
    assert last_days(cells) == days


def test_a_pass_ends_after_its_last_day_but_a_ban_does_not(tmp_path):
    today = date.today()
    yesterday = today - timedelta(days=1)
    rows = f"AB1,{today}\nAB2,{yesterday}\nAB3,\nAB4,1/2/2099\nAB5,{today}\nAB5,{yesterday}\n"
    allow, deny = (PlateList(name, saved(tmp_path, "plate,Valid until\n" + rows)) for name in ("allow", "deny"))
    plates = [f"AB{number}" for number in range(1, 6)]
    assert [allow.match(plate, 1)[0].match for plate in plates] == ["exact", "expired", "exact", "expired", "exact"]
    assert not is_allowed(allow.match("AB2", 1)) and "unclear date in row 5" in allow.problem
    assert {deny.match(plate, 1)[0].match for plate in plates} == {"exact"} and deny.problem is None


@pytest.mark.parametrize(
    ("text", "score", "expected"),
    [
        ("粤B12345", 0.95, [("exact", "粤B12345")]),
        ("粤B12345", 0.6, [("near", "粤B12345"), ("near", "粤B12346")]),
        ("湘B12345", 0.3, [("near", "粤B12345")]),
        ("湘B12345", 0.99, [("near", "粤B12345")]),
        ("粤B12345D", 0.99, [("near", "粤B12345")]),
        ("湘B12355", 0.99, []),
        ("京A00001", 0.99, [("exact", "京A0000I")]),
        ("B0123", 0.99, [("near", "BO123")]),
    ],
)
def test_exact_and_near(tmp_path, text, score, expected):
    plates = PlateList("allow", saved(tmp_path, "plate\n粤B12346\n粤B12345\n京A0000I\nBO123\n"))
    assert [(each.match, each.plate) for each in plates.match(text, score)] == expected


@given(listed=st.sets(st.text("A0O", min_size=2, max_size=4)), text=st.text("A0O", max_size=4), score=st.floats(0, 1))
def test_only_a_sure_read_of_a_listed_plate_is_allowed(tmp_path_factory, listed, text, score):
    plates = PlateList("allow", saved(tmp_path_factory.getbasetemp(), "\n".join(["plate", *listed])))
    assert is_allowed(plates.match(text, score)) == (text in listed and score >= 0.9)


def test_the_deny_list_wins(tmp_path):
    path = saved(tmp_path, "粤B12345")
    assert not is_allowed(match for name in ("allow", "deny") for match in PlateList(name, path).match("粤B12345", 1))


def test_a_changed_file_is_followed_and_a_bad_one_is_not(tmp_path):
    path = saved(tmp_path, "plate\n粤B12345\n")
    plates = PlateList("deny", path)

    def settle():
        plates.refresh()
        plates.refresh()
        return len(plates), plates.problem

    path.write_bytes(b"")  # Excel has begun to save it
    plates.refresh()
    assert len(plates) == 1
    saved(tmp_path, "plate\n粤B12345\n京AD01234\n")
    assert settle() == (2, None)
    for spoil in lambda: path.write_bytes(b"PK\x03\x04"), path.unlink:
        spoil()
        count, problem = settle()
        assert count == 2 and "last good list" in problem
    saved(tmp_path, "plate\n")
    assert settle() == (0, "list.csv lists no plate")
