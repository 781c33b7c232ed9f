import pytest

from extractors.assertion import is_asserted


@pytest.mark.parametrize(
    ("marked_text", "concept", "expected"),
    [
        ("He nearly [fell off the roof].", "fall_to_lower_level", False),
        ("He nearly fell, and [broke his wrist].", "fracture", True),
        ("[He fell nearly twenty feet].", "fall_to_lower_level", True),
        ("[CORROSION] WAS LATER RULED OUT.", "corrosion", False),
        ("[Corrosion] was found but fatigue was ruled out.", "corrosion", True),
        ("There was no sign of [a leak].", "leak", False),
        ("[脚立から転落し]そうになった。", "fall_to_lower_level", False),
        ("[足を滑らせて転倒しそうになった]。", "slip_trip", True),
        ("工人险些[被砸中]。", "struck_by_falling_object", False),
        ("[交差点でトラックにはねられた]。", "struck_by_vehicle", True),
        ("Per poco non [cadeva dalla scala].", "fall_to_lower_level", False),
    ],
)
def test_cue_applies_to_its_own_clause(marked_text, concept, expected):
    text = marked_text.replace("[", "").replace("]", "")
    assert is_asserted(text, (marked_text.index("["), marked_text.index("]") - 1), concept) is expected
