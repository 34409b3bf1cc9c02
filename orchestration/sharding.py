"""The job in which Celery workers parse transcripts, one shard (a batch of files) per step.

Workers write their results as Parquet files, and never touch the warehouse.
"""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from dagster_celery import celery_executor

from trimtab.inputs.loading.shard_files import fill_order


class ShardFolder(dg.Config):
    folder: str


class NoOutputs(dg.IOManager):
    """An I/O manager that stores nothing, because each step finds its shard by its mapping key."""

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        return None

    def load_input(self, context: dg.InputContext) -> None:
        return None


@dg.op(out=dg.DynamicOut())
def list_shards(config: ShardFolder) -> Iterator[dg.DynamicOutput[None]]:
    for order in sorted(Path(config.folder).glob("*.json")):
        yield dg.DynamicOutput(None, mapping_key=order.stem)


@dg.op(ins={"shard": dg.In()})
def parse_shard(context: dg.OpExecutionContext, config: ShardFolder, shard: object) -> None:
    files = fill_order(Path(config.folder, f"{context.get_mapping_key()}.json"))
    context.add_output_metadata({"files": files})


def build_job() -> dg.JobDefinition:
    @dg.job(executor_def=celery_executor, resource_defs={"io_manager": NoOutputs()})
    def parse_transcripts() -> None:
        list_shards().map(parse_shard)

    return parse_transcripts
