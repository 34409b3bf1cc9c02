"""The assets that turn grades into alerts and advice. In names here, a lane is a category."""

from datetime import timedelta
from functools import partial

import dagster as dg

from trimtab.acceptance import read_acceptances
from trimtab.alerts.results import disputed, set_aside, store_findings
from trimtab.alerts.watch import watch
from trimtab.assets.grading import classifications, grades
from trimtab.assets.ingest import commits
from trimtab.assets.metadata import Result, result, schema_of
from trimtab.assets.review import review
from trimtab.grading.tables.judge_queue import judge_first
from trimtab.grading.tables.queries import steering_sessions
from trimtab.inputs.workspace import Workspace
from trimtab.insights.blocked_work import find_blocked_work
from trimtab.insights.change import publish_changes
from trimtab.insights.change_tables import list_changes
from trimtab.insights.problem import Problem, publish_problems
from trimtab.insights.tables import list_problems
from trimtab.recommendation import Heartbeat
from trimtab.resources.github import GitHubResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.review.joining import join_problems, join_tasks, what_was_looked_at
from trimtab.runs.coverage import unexplained_activity
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import checked_heartbeat, without_a_verdict
from trimtab.steering.lanes import lanes_in_use, measure_lanes
from trimtab.steering.selector.friction import measure_friction
from trimtab.steering.selector.pr_queue import check_pr_queue
from trimtab.steering.tables import store_weights, stored_lanes, trusted_sessions
from trimtab.steering.tasks import load_tasks, stored_tasks
from trimtab.steering.weights import steer

GITHUB_ANSWER_LIFETIME = timedelta(minutes=15)


@dg.asset(group_name="steering", deps=[grades], metadata=schema_of("alerts"))
def alerts(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """Alerts about the sessions or their grades. Grades shown to be wrong stop counting."""
    with warehouse.writing(context) as db:
        sessions = steering_sessions(db, workspace.settings)
        found = watch(
            sessions, workspace.settings, workspace.now, read_acceptances(workspace.state)
        )
        store_findings(db, found.alerts, found.set_aside, found.disputed, found.applied)
        judge_first(db, workspace, found.to_judge)
        return result(
            db,
            sessions_set_aside=len(found.set_aside),
            preview="SELECT kind, message FROM alerts ORDER BY position",
        )


@dg.asset(group_name="steering", deps=[grades, alerts], metadata=schema_of("category_means"))
def category_means(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The average grade of recent sessions, for each category and overall (the heartbeat)."""
    with warehouse.writing(context) as db:
        settings = workspace.settings
        lanes = measure_lanes(trusted_sessions(db, settings), settings.steering)
        heartbeat = checked_heartbeat(
            steering_sessions(db, settings),
            set(set_aside(db)),
            set(disputed(db)),
            settings.steering,
            workspace.now,
        )
        if warning := unexplained_activity(db, workspace.now):
            heartbeat = without_a_verdict(heartbeat, warning)
        db.replace(
            "category_means", [{"category": name, **dict(lane)} for name, lane in lanes.items()]
        )
        db.store("heartbeat", [heartbeat])
        return result(
            db,
            heartbeat=heartbeat.mean,
            w7=heartbeat.w7,
            status=heartbeat.status,
            preview="""
                SELECT category, n, mean, w7, state, recovering, total_drag
                FROM category_means ORDER BY total_drag DESC""",
        )


@dg.asset(
    group_name="steering",
    deps=[classifications, commits, grades, review],
    metadata=schema_of("tasks"),
)
def tasks(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    github: GitHubResource,
) -> Result:
    """The open work, ready or blocked, each with a category."""
    with warehouse.writing(context) as db:
        ask_github = partial(github.open_issues, settings=workspace.settings)
        load_tasks(db, workspace, ask_github, partial(join_tasks, db, workspace))
        if workspace.settings.inputs.issues:
            db.build.refresh_by(workspace.now + GITHUB_ANSWER_LIFETIME)
        return result(
            db,
            ready=db.count("tasks WHERE ready"),
            skipped=db.count("skipped WHERE asset = 'tasks'"),
            preview="SELECT id, state, category, ready FROM tasks ORDER BY ready DESC, id LIMIT 10",
        )


@dg.asset(
    group_name="steering", deps=[commits, grades, tasks, review], metadata=schema_of("problems")
)
def problems(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The problems that keep recurring in recent sessions and commits, the worst first."""
    with warehouse.writing(context) as db:
        current, stopped = join_problems(db, workspace, *list_problems(db, workspace))
        db.store("problems", current)
        publish_problems(workspace.state, current, stopped, what_was_looked_at(db, workspace))
        return result(
            db,
            stopped=len(stopped),
            preview="SELECT title, session_count FROM problems ORDER BY position LIMIT 10",
        )


@dg.asset(
    group_name="steering",
    deps=[category_means, tasks, problems],
    metadata=schema_of("steering_weights"),
)
def steering_weights(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The categories to avoid and prefer while the heartbeat is low, and any blocked work."""
    with warehouse.writing(context) as db:
        settings = workspace.settings
        sessions = steering_sessions(db, settings)
        blockers = find_blocked_work(
            db.load("problems", Problem),
            sessions,
            stored_tasks(db),
            settings.selector,
            workspace.now,
            read_acceptances(workspace.state),
        )
        for blocker in blockers:
            db.build.refresh_by(blocker.until)
        steering = steer(
            db.load_one("heartbeat", Heartbeat),
            stored_lanes(db),
            settings.steering,
            standing=lanes_in_use(sessions, settings),
            with_tasks=db.column("SELECT DISTINCT category FROM tasks WHERE ready"),
            blockers=blockers,
        )
        store_weights(db, steering)
        return result(
            db,
            avoid=", ".join(steering.avoid),
            prefer=", ".join(steering.prefer),
            preview="SELECT category, weight, advice FROM steering_weights ORDER BY 2, 1",
        )


@dg.asset(group_name="steering", deps=[alerts], metadata=schema_of("diversity"))
def diversity(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The categories that the last few sessions overused, repeated or left out."""
    with warehouse.writing(context) as db:
        settings = workspace.settings
        sessions = trusted_sessions(db, settings)
        mix = measure_diversity(sessions, lanes_in_use(sessions, settings), settings.steering)
        db.store("diversity", [mix])
        return result(
            db, overrepresented=", ".join(mix.overrepresented), missing=", ".join(mix.missing)
        )


@dg.asset(group_name="steering", deps=[alerts], metadata=schema_of("friction"))
def friction(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The shares of recent sessions that did nothing, were blocked or failed."""
    with warehouse.writing(context) as db:
        rates = measure_friction(trusted_sessions(db, workspace.settings), workspace.settings)
        db.store("friction", [rates])
        return result(db, **rates.model_dump(exclude={"failures", "warnings"}))


@dg.asset(group_name="steering", kinds={"github"}, metadata=schema_of("pr_queue"))
def pr_queue(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    github: GitHubResource,
) -> Result:
    """How many pull requests wait for review. A long queue makes the advice favour other work."""
    with warehouse.writing(context) as db:
        settings = workspace.settings.selector
        ask = partial(github.open_pull_requests, settings=settings)
        queue = check_pr_queue(settings, workspace.root, workspace.now, ask)
        db.store("pr_queue", [queue])
        if settings.repositories:
            db.build.refresh_by(workspace.now + GITHUB_ANSWER_LIFETIME)
        return result(db, **queue.model_dump(exclude={"repositories"}))


@dg.asset(group_name="steering", deps=[commits, alerts, problems], metadata=schema_of("changes"))
def changes(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """Each change of the agents' instructions or model, and the grades and problems around it."""
    with warehouse.writing(context) as db:
        found = list_changes(db, workspace)
        db.store("changes", found)
        publish_changes(workspace.state, found)
        return result(
            db,
            with_a_verdict=sum(change.verdict != "unclear" for change in found),
            problems_stopped=sum(each.stopped for change in found for each in change.problems),
        )
