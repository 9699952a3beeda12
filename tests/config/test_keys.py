import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.config.keys import fingerprint, format_keys, new_key, parse_keys
from sonic_fabric_agent.core.model.errors import BadInput

RED, BLUE = bytes(range(32)), bytes(range(100, 132))
LINE = format_keys([RED]).strip()


def test_new_keys_differ_and_keep_their_order_in_a_file():
    keys = (new_key(), new_key())
    assert keys[0] != keys[1]
    assert [len(key) for key in keys] == [32, 32]
    assert parse_keys(format_keys(keys), "key") == keys


def test_a_file_may_have_comments_spaces_capitals_and_repeats():
    text = f"\ufeff# rotating\r\n\r\n  {LINE[:30]} {LINE[30:].upper()}\t# new\r\n{format_keys([BLUE, RED])}"
    assert parse_keys(text, "key") == (RED, BLUE)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# nothing\n", "^key: there is no key here"),
        (f"\n{LINE[:-1]}", "^key, line 2: the key is cut short"),
        (f"{LINE} {LINE}", "text after the key"),
        (RED.hex(), "not a fabric key"),
        (LINE.replace("fabric1", "fabric2"), "Upgrade the agent"),
        (LINE.replace("0a", "0o", 1), "mistyped"),
    ],
)
def test_a_bad_line_is_explained_without_being_quoted(text, complaint):
    with pytest.raises(BadInput, match=complaint) as error:
        parse_keys(text, "key")
    assert not any(RED.hex()[at : at + 6] in str(error.value) for at in range(58))


def test_any_one_wrong_character_is_caught():
    for at, right in enumerate(LINE):
        with pytest.raises(BadInput):
            parse_keys(LINE[:at] + ("1" if right == "0" else "0") + LINE[at + 1 :], "key")


@given(st.text(), st.integers(0, len(LINE)), st.text())
def test_any_text_gives_the_key_that_is_in_it_or_one_plain_line(before, length, after):
    try:
        assert parse_keys(before + LINE[:length] + after, "key") == (RED,)
    except BadInput as error:
        assert str(error).isprintable() and RED.hex()[:12] not in str(error)


def test_a_fingerprint_tells_keys_apart_and_is_no_part_of_the_file():
    assert fingerprint(RED) != fingerprint(BLUE)
    assert fingerprint(RED)[:8] not in LINE
