import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.language import detect_language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The fitter slipped on oil and cut his wrist.", "en"),
        ("EE STRUCK KNEE ON BOLTER. LA PLANT", "en"),
        ("rigger fell", "en"),
        ("Operator’s hand caught at 90°C", "en"),
        ("Pump at the 東京 plant leaked during the night shift.", "en"),
        ("", "en"),
        ("L'operaio è caduto dalla scala durante la pulizia.", "it"),
        ("CADUTA DAL PONTEGGIO", "it"),
        ("incendio", "it"),
        ("İ班の作業員がP-101ポンプ付近で転倒した👷。", "ja"),
        ("ｱﾝﾓﾆｱ", "ja"),
        ("転倒", "ja"),
        ("墜落", "ja"),
        ("高所作業中墜落、左足骨折、労災発生", "ja"),
        ("灭火器过期", "zh"),
        ("工人在P-101泵旁滑倒。", "zh"),
        ("勞工於廠區操作機器時手指受傷。", "zh"),
        ("El trabajador resbaló en el suelo mojado y se cortó la mano.", "es"),
        ("L'ouvrier a glissé sur le sol et est tombé.", "fr"),
        ("Der Mitarbeiter ist von der Leiter gestürzt.", "de"),
        ("Рабочий упал с лестницы.", "other"),
        ("작업자가 사다리에서 떨어졌다.", "other"),
    ],
)
def test_detect_language(text, expected):
    assert detect_language(text) == expected


@settings(derandomize=True, max_examples=100)
@given(st.text())
def test_any_text_has_a_language(text):
    assert detect_language(text) in {"en", "ja", "zh", "it", "es", "fr", "de", "pt", "nl", "other"}
