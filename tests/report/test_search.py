"""The command and the page find the same sessions, in any language."""

import base64
import os
import unicodedata

import pytest

from tests.report.builders import HOSTILE, problem, publish, session, titles
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.report.render import write_report
from trimtab.report.spending import EVERY_SESSION
from trimtab.search.results import search
from trimtab.settings import Settings
from trimtab.state import StateDir

JOURNALS = [
    "Hardened the SECURITY headers.\nThe rate\nlimit stays.",
    "Raised the rate limit in src/billing/invoice_export.py, for CI.",
    "修复了登录页面的安全漏洞，更新API文档",
    "保证全部通过。晚安，全体成员",
    "セキュリティの設定を見直した",
    "보안을 강화했다",
    unicodedata.normalize("NFD", "Réparé la sécurité du café"),
    "Исправлена Безопасность. ΟΔΟΣ",
    "แก้ไขความปลอดภัยของระบบ والأمان सुरक्षा",
    "Ｆｕｌｌｗｉｄｔｈ C++ in the city, NOT near issue #1234",
    f"{'Filler words. ' * 40}A needle—here. {'More filler. ' * 40}{HOSTILE}",
]
FOUND = {
    "security": [0], "SECUR": [6, 0], "limits": [1, 0], '"limits"': [],
    '"secur"': [], "curity": [], "rate limit": [1, 0],
    '"rate limit"': [1], "“rate limit”": [1], '"rate limit': [1], '"limit rate"': [],
    "rate security": [0], "rate absent": [], "billing/invoice": [1], "invoice_export.py": [1],
    "export": [1], "ci": [1], "安全": [2], "安": [3, 2], "安全漏洞": [2], "登录 漏洞": [2],
    "漏安": [], "更新api文档": [2], "api": [2], "設定": [4], "セキュリティ": [4], "보안": [5],
    "sécurité": [6],
    "CAFE": [6], "безопасност": [7], "οδος": [7], "ปลอดภัย": [8], "أمان": [8], "सुरक्षा": [8],
    "fullwidth": [9], "C++": [9], "NOT near": [9], "city OR rate": [], "#1234": [9], "#123": [],
    "work:city": [], "city*": [9], "needle": [10], "' OR 1=1 --": [], "s004": [4],
}  # fmt: skip


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    state = StateDir(tmp_path_factory.mktemp("state"))
    sessions = [session(n) for n in range(len(JOURNALS))]
    publish(state, sessions, journals={it.id: JOURNALS[n] for n, it in enumerate(sessions)})
    return state


def find(state, query, limit=0):
    return search(state, query, EVERY_SESSION, limit)


@pytest.mark.parametrize("query", FOUND)
def test_the_command_finds_every_word_newest_first(published, query):
    assert [it.id for it in find(published, query).matches] == [f"s{n:03}" for n in FOUND[query]]


def test_the_page_finds_the_same(show, published):
    page = show(published.report)
    for query, numbers in FOUND.items():
        page.fill("[name=text]", query)
        assert titles(page) == [f"Session {n}" for n in numbers], query


def test_an_excerpt_is_cut_around_the_match_and_names_its_source(show, published):
    [match] = find(published, "needle").matches
    assert match.excerpt[0] == match.excerpt[-1] == "…" and len(match.excerpt) == 202
    assert ("A needle—here." in match.excerpt, match.source) == (True, "journal/s010.md")
    page = show(published.report, "#text=onerror")
    assert page.inner_text("#list .excerpt").endswith(f"{HOSTILE} (journal journal/s010.md)")
    assert page.locator("img").count() == 0


def test_the_last_work_on_a_subject_is_told_from_a_later_mention(show, state):
    sessions = [session(0, commit_subjects=("Rotate the certificates",)), session(1), session(2)]
    publish(state, sessions, journals={"s001": "Certificates: no news."})
    found = find(state, "certificates", limit=1)
    assert (found.total, found.searched, [it.id for it in found.matches]) == (2, 3, ["s001"])
    assert (found.latest_work.id, found.latest_work.source) == ("s000", "4be91c7")
    told = show(state.report, "#text=certificates").inner_text("#latest-work")
    assert told.endswith("was on 2026-03-02: Rotate the certificates")


@pytest.mark.parametrize("query", ["", '""', "%*?", "x" * 1001])
def test_a_query_with_no_word_or_too_many_is_refused(published, query):
    with pytest.raises(UsageError):
        find(published, query)


def test_a_damaged_index_is_named_and_the_page_still_searches_titles(show, state):
    publish(state, [session(0, title="Mend the importer"), session(1)])
    state.search_index.write_bytes(b"not a database" * 100)
    with pytest.raises(TrimtabError, match=r"search\.sqlite cannot be used.*run --force"):
        find(state, "importer")
    page = show(write_report(state, Settings(), session(1).time), "#text=importer")
    assert "search.sqlite cannot be read" in page.inner_text("#now")
    assert titles(page) == ["Mend the importer"]


def test_long_journals_cost_the_page_sessions_and_not_its_size_limit(show, state):
    sessions = [session(n) for n in range(80)]
    noise = {
        it.id: f"{base64.b64encode(os.urandom(72_000)).decode()} end{it.id}" for it in sessions
    }
    report = publish(state, sessions, journals=noise)
    assert report.stat().st_size < 5_000_000
    page = show(report, "#text=ends050")
    assert "of 80 sessions" in page.inner_text("#reach") and titles(page) == ["Session 50"]


def test_a_problem_that_has_the_words_is_named_though_no_session_has_them(show, state):
    problems = [problem("The build keeps failing", 0, 1)]
    publish(state, [session(0), session(1)], problems=problems)
    [place] = search(state, "no rule", EVERY_SESSION, 0, problems).elsewhere
    assert (place.text, place.source) == ("The build keeps failing", "last seen 2026-03-02")
    told = show(state.report, "#text=no rule").inner_text("#elsewhere")
    assert f"({place.source}): {place.text}" in told and "git log -G" in told
