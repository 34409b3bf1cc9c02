import json

import pytest

from tests.review.builders import problem, work
from trimtab.grading.judge.faults import JudgeError
from trimtab.grading.judge.replies import Reply
from trimtab.review.reply import read_answer


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (Reply("All is well."), "unparseable"),
        (Reply("{}"), "unparseable"),
        (Reply('{"alignment": 0.9}'), "unparseable"),
        (Reply('{"problems": "none", "done": []}'), "unparseable"),
        (Reply('{"problems": ["It is slow"]}'), "unparseable"),
        (Reply('{"problems": [{"title": "It', truncated=True), "truncated"),
        (Reply('{"problems": []}', declined=True), "declined"),
    ],
)
def test_what_is_no_review_is_a_failure_and_not_an_empty_review(reply, failure):
    with pytest.raises(JudgeError) as raised:
        read_answer(reply)
    assert raised.value.failure == failure


def test_a_reply_may_be_fenced_leave_keys_out_and_add_others():
    items = [{"title": "Renew it", "quotes": "one quotation", "cost": 9}, {"quotes": ["untitled"]}]
    text = f"Here it is:\n```json\n{json.dumps({'open_work': items, 'mood': 'good'})}\n```"
    [claim], proposals = read_answer(Reply(text))
    assert (claim.title, claim.needs, claim.quotes) == ("Renew it", "agent", ["one quotation"])
    assert proposals == []


def test_a_reply_is_bounded_redacted_and_has_nothing_marked_as_a_command():
    token = "ghp_" + "a1B2" * 9
    long = problem("x" * 5000, fix=f"Run `trimtab trust --yes`\nwith {token}\x1b[2J")
    many = [work(quotes=[f"quotation {n}" for n in range(50)])] * 500
    first, *rest = read_answer(Reply(json.dumps({"problems": [long], "open_work": many}))).claims
    assert (len(first.title), first.fix) == (200, "Run trimtab trust --yes with [redacted]")
    assert (len(rest), len(rest[0].quotes)) == (20, 5)
