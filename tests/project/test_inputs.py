import io
from itertools import product

import pytest

from trimtab.core.errors import InputError
from trimtab.core.redaction import excerpt, redact
from trimtab.core.text import one_line
from trimtab.core.text_files import read_text, text_lines
from trimtab.inputs.front_matter import load_yaml
from trimtab.settings import load_settings
from trimtab.state import append_log, read_log


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_read_the_same_however_they_were_saved(tmp_path, encoding):
    text = '# café\r\n[steering]\r\nwindow = "30"\r\n[inputs]\r\njournals = "años"\r\n'
    (tmp_path / "trimtab.toml").write_bytes(text.encode(encoding))
    settings = load_settings(tmp_path)
    assert (settings.steering.window, settings.inputs.journals) == (30, ("años",))


WESTERN = ["", "é", "café", "cafés", "# Año\n“so” – 5 €\n", '{"coding": "latin-1 é"}\n']
UNICODE = ["# 🚀\n", "a ✅❌⚠️→│└─" * 400, "# 日本語\n한국어", "\x1b[31m✗\x1b[0m\x07" * 50]


@pytest.fixture
def whole(tmp_path):
    def read(data):
        (tmp_path / "file").write_bytes(data)
        return read_text(tmp_path / "file")

    return read


def lines_of(data, longest=100_000):
    return list(text_lines(io.BytesIO(data), longest))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *product(WESTERN, ["cp1252"]),
        *product(WESTERN + UNICODE, ["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
        *product(WESTERN + UNICODE, ["utf-16-le", "utf-16-be"]),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_text_reads_the_same_whole_or_by_line_however_it_was_saved(whole, text, encoding):
    data = text.replace("\n", "\r\n").encode(encoding)
    assert whole(data) == "".join(lines_of(data)) == text


def test_one_stray_byte_does_not_garble_the_other_lines(whole):
    data = "日本語\n".encode() + b"caf\xe9\n" + "✅".encode()
    assert whole(data) == "".join(lines_of(data)) == "日本語\ncafé\n✅"


def test_what_no_encoding_fits_is_refused_but_costs_a_log_one_character(whole):
    with pytest.raises(InputError, match="not UTF-8"):
        whole(b"a\x81b\nc")
    assert lines_of(b"a\x81b\nc") == ["a\ufffdb\n", "c"]


def test_an_overlong_line_is_cut_and_the_next_is_whole():
    assert lines_of(b"abcdefgh\nabcd\nabc\nab", longest=4) == ["abcde", "abcd\n", "abc\n", "ab"]


@pytest.mark.parametrize(
    "source",
    ["a: " + "[" * 100 + "]" * 100, "a: &a [x]\nb: [" + "*a, " * 100 + "]", "a: " + "x" * 300_000],
    ids=["nesting", "aliases", "size"],
)
def test_yaml_past_a_limit_is_refused(source):
    with pytest.raises(InputError) as refusal:
        load_yaml(source)
    assert refusal.value.reason == "too_large"


@pytest.mark.parametrize(
    "template",
    ["sk-ant-{}", "export DB_PASSWORD={}", '"api_key": "{}"', "Bearer {}", "postgres://me:{}@db/x"],
)
def test_credentials_are_redacted(template):
    secret = "Qw7" * 10
    assert secret not in redact(template.format(secret))
    assert "Qw7" not in excerpt(template.format(secret), len(template) + 4)


def test_ordinary_text_is_not_redacted():
    text = "Fix the token parser in task-runner-for-long-names at https://example.com:8080/a"
    assert redact(text) == text


def test_a_title_stays_one_plain_line():
    assert one_line("a\x1b[31m\nb\u202e\ud800 " + "c" * 50, 10) == "a b ccccc…"


def test_a_torn_line_in_a_log_costs_only_itself(tmp_path):
    log = tmp_path / "labels.jsonl"
    append_log(log, [{"n": 1}])
    log.write_text(log.read_text() + '{"n": 2')
    append_log(log, [{"n": 3}])
    assert [row["n"] for row in read_log(log)] == [1, 3]
