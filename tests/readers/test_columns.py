import datetime

import pytest

from ontology.errors import SafetyKgError

LOG = (
    "Action taken,Employee ID,Report No.,Date of birth,Reported date,Incident date,Title,Description,Root cause,"
    "Cause code,Injured person\n"
    "The floor was cleaned.,E10001,R-1,1980-02-03,2026-04-05,2026-04-03,Fitter cuts wrist on sheet,"
    "The fitter slipped on oil and cut his wrist.,A pump seal had leaked.,Poor site housekeeping,Ada Fictitious\n"
    "The rail was repaired.,E10002,R-2,1975-06-07,2026-04-26,2026-04-25,Rigger falls from a height,"
    "The rigger fell from the platform and broke his hip.,,Missing edge protection,Bo Fictitious\n"
)


def test_roles_are_detected(read_content):
    summary = read_content(LOG).summary
    assert summary.text_columns == ["Description", "Root cause", "Action taken"]
    assert (summary.id_column, summary.date_column) == ("Report No.", "Incident date")


def test_sections_locate_each_column(read_content):
    first, second = read_content(LOG).reports
    assert [(section.column, first.text[section.start :][:6]) for section in first.sections] == [
        ("Description", "The fi"),
        ("Root cause", "A pump"),
        ("Action taken", "The fl"),
    ]
    assert second.text == "The rigger fell from the platform and broke his hip.\n\nThe rail was repaired."
    assert [section.column for section in second.sections] == ["Description", "Action taken"]


def test_options_override_detection(read_content):
    result = read_content(LOG, text=(" TITLE ",), id="employee id", date="reported DATE", source="log")
    report = result.reports[0]
    assert (report.source, report.source_id, report.text) == ("log", "E10001", "Fitter cuts wrist on sheet")
    assert report.date == datetime.date(2026, 4, 5)


def test_excluded_columns_are_absent_from_the_reports(read_content):
    result = read_content(LOG, exclude=("injured person", "Root cause"))
    assert result.summary.excluded_columns == ["Injured person", "Root cause"]
    assert "Fictitious" not in repr(result)
    assert "pump seal" not in repr(result)


@pytest.mark.parametrize("options", [{"text": ("Nope",)}, {"id": "Nope"}, {"date": "Nope"}, {"exclude": ("Nope",)}])
def test_unknown_column_lists_the_columns(read_content, options):
    with pytest.raises(SafetyKgError, match=f"--{next(iter(options))} 'Nope' matches no column.*'Root cause'"):
        read_content(LOG, **options)


def test_column_cannot_be_both_read_and_excluded(read_content):
    with pytest.raises(SafetyKgError, match="--text and --exclude"):
        read_content(LOG, text=("Title",), exclude=("title",))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "管理番号,発生日,氏名,生年月日,災害状況,原因,対策",
            "脚立から転落した。,脚立が不安定だった。,作業台に変更した。",
        ),
        ("编号,发生时间,姓名,出生日期,事故经过,事故原因,整改措施", "工人从梯子坠落。,梯子没有固定。,已经更换梯子。"),
        ("N. pratica,Data evento,Nome,Data di nascita,Descrizione,Causa,Azioni", "È caduto.,Scala rotta.,Scala nuova."),
        ("IncidentID,EventDate,Name,DOB,What happened?,Why?,CorrectiveAction", "He fell.,Rung broke.,Ladder replaced."),
    ],
)
def test_headers_in_four_languages(read_content, header, row):
    summary = read_content(f"{header}\n1,2026年4月3日,X,1980-01-02,{row}\n").summary
    names = header.split(",")
    assert [summary.id_column, summary.date_column, *summary.text_columns] == names[:2] + names[4:]


def test_personal_columns_are_never_chosen(read_content):
    summary = read_content(
        "Staff No,Born,Home address,Ref,Notes\n"
        "1001,1980-01-02,The old mill by the long lane in Exampleton,Zorana Quillfeather,He fell down.\n"
        "1002,1981-03-04,The flat above the small shop in Exampleton,Tobin Marlowick,She slipped over.\n"
    ).summary
    assert (summary.id_column, summary.date_column, summary.text_columns) == (None, None, ["Notes"])


def test_yes_or_no_column_is_not_the_id(read_content):
    summary = read_content("Date,text,S/N\n2026-01-02,He fell.,S\n2026-01-03,He fell.,S\n").summary
    assert (summary.id_column, summary.report_count) == (None, 2)


def test_birth_date_without_a_header_is_not_the_date(read_content):
    assert read_content("1980-01-02,He fell down the stairs.\n1991-03-04,She slipped.\n").summary.date_column is None


def test_codes_and_keywords_are_not_a_narrative(read_content):
    causes = ["Fall from a height", "Struck by moving object"]
    lines = [f'The fitter {n} hurt his hand.,{causes[n % 2]},"a{n}, pump, ladder, roof, hand"' for n in range(20)]
    assert read_content("\n".join(["Summary2,cause,newkeys", *lines])).summary.text_columns == ["Summary2"]


def test_table_without_narrative_is_refused(read_content):
    lines = [f"{n};Example Pipelines Ltd.;Damage, Cracking, Type {n % 3}, Grade {n % 5}" for n in range(40)]
    content = "\n".join(["No;Company;What happened", *lines])
    with pytest.raises(SafetyKgError, match=r"no narrative column.*--text.*'Company'"):
        read_content(content)
    assert read_content(content, text=("what happened",)).summary.report_count == 40


def test_summary_is_read_when_some_rows_have_no_description(read_content):
    result = read_content(
        "Description,Summary\nThe fitter slipped on oil and cut his wrist.,He fell.\n,A cable burned.\n"
    )
    assert result.reports[1].text == "A cable burned."


def test_na_and_none_are_values(read_content):
    assert read_content("Region,Injury,text\nNA,None,He fell.\n").reports[0].fields == {
        "Region": "NA",
        "Injury": "None",
    }


def test_terse_causes_and_actions_are_text(read_content):
    content = (
        "Description,Location description,Cause,Action taken\n"
        "Fitter slipped on oil,Beside the pump,Leaking seal,Seal replaced\n"
        "Rigger fell off platform,Above the main door,Missing rail,Rail fitted\n"
    )
    assert read_content(content).summary.text_columns == ["Description", "Cause", "Action taken"]


def test_repeated_sentences_are_a_narrative(read_content):
    assert read_content("Incident,Site\nSlipped on ice.,North\nSlipped on ice.,South\n").summary.report_count == 2
