"""What the manual of 1.0.0 lets a task use. Its `inputs/my-tasks/` use all of it, and test_outputs.py runs them."""

import inspect
from operator import attrgetter

import pytest
import taskkit

PARAMETERS = {
    "Page": ("url", "title", "text"),
    "Solution": ("files", "run", "reply"),
    "Work.text": ("self", "name"),
    "Work.json": ("self", "name"),
    "Work.table": ("self", "name", "column"),
    "Work.run": ("self", "command", "stdin"),
    "same": ("given", "wanted"),
    "mentions": ("text", "wanted"),
    "length": ("text",),
}


@pytest.mark.parametrize(("name", "parameters"), PARAMETERS.items(), ids=PARAMETERS)
def test_the_documented_parameters_are_taken_by_place_and_by_name(name, parameters):
    signature, by_name = inspect.signature(attrgetter(name)(taskkit)), {one: one for one in parameters}
    assert signature.bind(*parameters).arguments == signature.bind(**by_name).arguments == by_name


def test_a_case_takes_its_documented_fields_and_needs_only_a_prompt():
    fields = ("prompt", "files", "pages", "outputs", "check", "notes", "right", "wrong")
    assert set(fields) <= set(inspect.signature(taskkit.Case).parameters)
    assert taskkit.Case(prompt=["One.", taskkit.NEW_SESSION, "Two."]).prompt[1] == taskkit.NEW_SESSION
