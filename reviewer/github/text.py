"""Fills the templates of the bot's comments."""

from functools import partial

from reviewer.assets.templates import Templates
from reviewer.report import escape
from reviewer.report.summary import count

render = partial(Templates().render, escape=escape, count=count)
