"""`trimtab worker`."""

import os

import click


@click.command("worker")
@click.option("-c", "--concurrency", type=click.IntRange(1), help="[default: one for each core]")
def command(concurrency: int | None) -> None:
    """Parse transcript shards for a pipeline on another machine."""
    from trimtab.settings.cluster import BROKER_URL, require_cluster

    require_cluster()

    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    broker = os.environ[BROKER_URL]
    app = make_app({"broker": broker, "backend": broker})
    # A worker that dies then takes just one shard with it.
    app.conf.worker_prefetch_multiplier = 1
    create_task(app, acks_late=True)
    size = [f"--concurrency={concurrency}"] if concurrency else []
    app.worker_main(["worker", "--loglevel=INFO", f"--hostname=trimtab-{os.getpid()}@%h", *size])
