"""The security and scenario pages refer only to tests, scenarios and keys that exist."""

import ast
import re
from pathlib import Path

import pytest

from liteseal.attacks.scenario import Scenario, Step, Trigger, list_scenarios, read_scenario

TESTS_DIRECTORY = Path(__file__).parents[1]
SECURITY_PAGE = (TESTS_DIRECTORY.parent / "docs" / "design" / "security.md").read_text()
SCENARIOS_PAGE = (TESTS_DIRECTORY.parent / "docs" / "evaluation" / "scenarios.md").read_text()
PROMISES = ["Secret", "Verified first", "Fresh", "No nonce twice", "Precise", "Fail-stop", "Key stays inside"]


def find_test_references(text):
    return re.findall(r"`([\w/]+\.py)::(\w+)`", text)


def list_functions(file):
    return {
        node.name
        for node in ast.parse((TESTS_DIRECTORY / file).read_text()).body
        if isinstance(node, ast.FunctionDef)
    }


@pytest.mark.parametrize("promise", PROMISES)
def test_promise_references_tests(promise):
    assert find_test_references(SECURITY_PAGE.split(f"\n### {promise}\n")[1].split("\n#")[0])


def test_referenced_tests_exist():
    assert len(find_test_references(SECURITY_PAGE)) == SECURITY_PAGE.count("::")
    assert [
        name for file, name in find_test_references(SECURITY_PAGE) if name not in list_functions(file)
    ] == []


def test_referenced_scenarios_exist():
    names = re.findall(r"`([^`]+)`", "".join(re.findall(r"^- Scenarios: (?:.+\n)+", SECURITY_PAGE, re.M)))
    assert names
    assert set(names) <= set(list_scenarios())


def test_documented_catalogue_matches_files():
    rows = re.findall(r"^\| `([\w-]+)` \|.*\| (\w+) \| (\w+) \|$", SCENARIOS_PAGE, re.M)
    scenarios = {name: read_scenario(path).value for name, path in list_scenarios().items()}
    assert rows == [
        (name, scenario.expect, scenario.expect_unprotected) for name, scenario in scenarios.items()
    ]


def test_all_scenario_keys_are_documented():
    keys = [
        field.alias or name
        for table in (Scenario, Step, Trigger)
        for name, field in table.model_fields.items()
    ]
    assert [key for key in keys if not re.search(rf"`{key}`|\b{key} = |\[\[{key}]]", SCENARIOS_PAGE)] == []
