"""Writes `report.html` from the published files alone."""

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader

from trimtab.files import write_atomically
from trimtab.settings import Settings
from trimtab.state import StateDir, read_document


def write_report(state: StateDir, settings: Settings, now: datetime) -> Path:
    environment = Environment(loader=PackageLoader("trimtab.report"), autoescape=True)
    page = environment.get_template("page.html.jinja").render(
        advice=read_document(state.recommendation), status=read_document(state.status), now=now
    )
    write_atomically(state.report, page)
    return state.report
