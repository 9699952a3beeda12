import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.core.model.errors import BadInput
from sonic_fabric_agent.core.model.text import decode_file, parse_mac, printable, word


@pytest.mark.parametrize(
    "text",
    ["02:00:0A:00:01:FF", "02-00-0a-00-01-ff", "0200.0a00.01ff", "02000A0001FF", "2:0:a:0:1:ff", " 02000a-0001ff "],
)
def test_any_spelling_of_a_mac(text):
    assert parse_mac(text) == "02:00:0a:00:01:ff"


@pytest.mark.parametrize(
    "text", ["", "02:00:0a:00:01", "020:0:a:00:01:ff", "02::0a:00:01:ff", "g2:00:0a:00:01:ff", "200.a00.1ff"]
)
def test_what_is_not_a_mac(text):
    assert parse_mac(text) is None


@given(st.text())
def test_any_text_comes_out_plain(text):
    assert printable(text).isprintable()
    assert re.fullmatch(r"[\w.:-]{1,63}", word(text), re.ASCII)
    assert parse_mac(text) is None or parse_mac(parse_mac(text)) == parse_mac(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(encoding, newline):
    assert decode_file(f"café{newline}x".encode(encoding), "f") == "café\nx"


def test_a_binary_file_is_named():
    with pytest.raises(BadInput, match=r"a\.bin: this is not a text file"):
        decode_file(b"\0\1\2", "a.bin")
