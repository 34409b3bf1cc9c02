import json

from tests.tasks.builders import read, ready


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def story(number, passes=False, **more):
    return {"id": f"US-{number}", "title": "Work", "passes": passes, "priority": number} | more


def test_stories_that_do_not_pass_are_ranked_by_priority(tmp_path):
    stories = [story(10), story(1, True), story(2)]
    tasks, _ = read(save(tmp_path / "prd.json", {"userStories": stories}))
    offered = sorted((task.rank, id) for id, task in tasks.items() if task.ready)
    assert [id for _, id in offered] == ["US-2", "US-10"]


def test_a_feature_with_no_id_is_known_by_its_place_in_the_file(tmp_path):
    features = [{"description": "Log in", "passes": True}, {"description": "Out", "passes": False}]
    assert ready(save(tmp_path / "features.json", features)) == {"features-2"}


def test_stories_may_be_grouped_and_depend_on_each_other(tmp_path):
    phases = [{"name": "One", "features": [story(1), story(2, dependencies=["US-1"])]}]
    assert ready(save(tmp_path / "list.json", {"phases": phases})) == {"US-1"}


def test_an_unclear_flag_is_named_and_not_offered(tmp_path):
    tasks, _ = read(save(tmp_path / "prd.json", [story(1), story(2, "partly")]))
    assert not tasks["US-2"].ready
    assert "passes `partly`" in tasks["US-2"].problem


def test_a_finished_list_does_not_hide_an_open_story_of_the_same_id(tmp_path):
    old, new = save(tmp_path / "a.json", [story(1, True)]), save(tmp_path / "b.json", [story(1)])
    assert read(old, new)[0]["US-1"].ready


def test_a_half_written_list_is_named(tmp_path):
    (tmp_path / "prd.json").write_text('{"userStories": [')
    tasks, [skipped] = read(tmp_path / "prd.json")
    assert (tasks, skipped.detail) == ({}, "not valid JSON")
