import pytest

from kg.categories import is_site_field, select_category_fields


def is_category(name, values, report_count=20):
    return select_category_fields({name: dict.fromkeys(values, report_count)}) == {name}


@pytest.mark.parametrize(
    "name",
    [
        *("Name", "Employee", "Injured person", "Reported by", "Action owner", "Site manager", "witnessName", "DOB"),
        *("Phone", "E-mail", "Home address", "Staff no", "Tax code", "Cognome", "Codice fiscale", "Data di nascita"),
        *("氏名", "被災者", "報告者", "生年月日", "社員番号", "姓名", "负责人", "身份证号", "联系电话"),
    ],
)
def test_personal_headers_never_qualify(name):
    assert not is_category(name, ["a", "b"])


@pytest.mark.parametrize(
    "values",
    [
        ["Zorana Quillfeather", "Tobin Marlowick"],
        ["QUILLFEATHER, ZORANA", "T. Marlowick", "Ines O'Marlow"],
        ["mario rossi", "anna bianchi"],
        ["山田太郎", "佐藤 花子"],
        ["王小明", "李华"],
        ["a@example.com", *"bcdefgh"],
        ["+44 20 7946 0000", "(555) 555-0100"],
        ["1980-01-02", "3 May 1975"],
        ["12 Example Street", "Via Esempio 3"],
        ["E10234", "E10235"],
        ["XXXYYY80A01H501Z"],
    ],
)
@pytest.mark.parametrize("report_count", [1, 20])
def test_personal_values_never_qualify(values, report_count):
    assert not is_category("column 2", values, report_count)


@pytest.mark.parametrize("name", ["Site", "Site name", "Region", "Employee type", "Stabilimento", "事業所名", "车间"])
def test_categories_qualify_in_a_three_row_file(name):
    assert is_category(name, ["Port Arthur", "San Marco", "NA"], 1)


def test_unknown_header_qualifies_only_if_values_repeat():
    assert is_category("Flavour", ["mint", "lemon", "plain"])
    assert not is_category("Flavour", ["mint", "lemon", "plain"], 1)


def test_near_unique_values_and_free_text_never_qualify():
    assert not is_category("Location", [f"bay {number}" for number in range(100)], 1)
    assert not is_category("Cause", ["word " * 2400, "other"])
    assert not is_category("Cause", ["The seal had leaked.", "Nobody held the ladder."], 1)


def test_site_fields():
    assert all(map(is_site_field, ["Site", "SITE_NAME", "Plant", "Location", "Cantiere", "発生場所", "工厂"]))
    assert not any(map(is_site_field, ["Website", "Injury location", "Site manager", "Sede lesione", "Shift"]))
