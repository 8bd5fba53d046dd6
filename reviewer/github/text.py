"""Fills the templates of the bot's comments."""

from functools import partial

from reviewer.report import escape
from reviewer.report.summary import count
from reviewer.templating import Templates

render = partial(Templates().render, escape=escape, count=count)
