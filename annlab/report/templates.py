"""The HTML templates, which escape whatever they are given."""

from jinja2 import Environment, PackageLoader, Template

_TEMPLATES = Environment(
    loader=PackageLoader("annlab.report", "."), autoescape=True, trim_blocks=True
)


def template(name: str) -> Template:
    return _TEMPLATES.get_template(name)
