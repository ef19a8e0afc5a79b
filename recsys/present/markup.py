"""HTML from templates. Every value is escaped here, and nowhere else."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from recsys.data.catalogue import DOUBTFUL
from recsys.present.findings import GLOSSARY
from recsys.words import count

TEMPLATES = Path(__file__).parent / "templates"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(glossary=GLOSSARY, doubtful=DOUBTFUL, count=count)
    return environment


def part(macro: str, *args: object, **kwargs: object) -> Markup:
    """One macro of `parts.html`."""
    module = _environment().get_template("parts.html").module
    return Markup(getattr(module, macro)(*args, **kwargs))


def document(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


@cache
def source(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))
