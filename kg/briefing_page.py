"""A briefing as one self-contained, printable HTML page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from kg.answers.briefing_rows import Briefing


def render_briefing(briefing: Briefing) -> str:
    environment = Environment(loader=PackageLoader("kg"), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("briefing_page.html").render(briefing=briefing)
