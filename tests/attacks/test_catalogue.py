"""Every bundled scenario has its expected outcomes, for the expected reason."""

import pytest

from liteseal.attacks.lab import prepare_cases, run_scenario
from liteseal.attacks.plan import Plan, translate_steps
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import list_scenarios
from liteseal.attacks.targets import TargetResolver
from liteseal.attacks.victim import get_program
from liteseal.sim.runs import Violation

pytestmark = pytest.mark.slow

# Expected output on the unprotected SoC, and the verdict's reason on the protected one.
EXPECTED = {
    "spoofing": ("900: 983140", "load refused"),
    "relocation": ("900: 5000000", "load refused"),
    "replay": ("900: 1000", "load refused"),
    "alias": ("900: 4999100", "load refused"),
    "between-reads": ("within the limit of 100\npaid 65546", "load refused"),
    "byte-store": ("paying account 6666-7", "store refused"),
    "drop-write": ("900: 1000", "load refused"),
    "flip-bit": ("access granted", "load refused"),
    "interrupts-masked": ("masked\npaying account 6666-7", "store refused"),
    "never-written": ("account: 1000", "never written, so read as zeros"),
    "overwritten": ("1000, and again: 1000", "overwritten"),
    "relocate-without-tag": ("900: 5000000", "load refused"),
    "replay-after-256": ("credit left: 256", "load refused"),
    "replay-after-reset": ("boot 2\nbalance: 1000", "load refused"),
    "replay-dram": ("900: 1000", "timestamp refused"),
    "replay-path": ("900: 1000", "timestamp refused"),
    "replay-return-address": ("a stranger knocks\nthe door opens", "load refused"),
    "spoof-code": ("access granted", "fetch refused"),
    "spoof-tag": ("900: 100\n", "load refused"),
    "spoof-timestamps": ("900: 100\n", "timestamp refused"),
    "still-cached": ("1000, and again: 1000", "still cached"),
}
LONG_SCENARIO = "replay-after-overflow"
SHORT_SCENARIOS = [name for name in list_scenarios() if name != LONG_SCENARIO]


def run_bundled_scenario(name, protection):
    (case,) = prepare_cases([list_scenarios()[name]], {})
    return case, run_scenario(
        VictimSetup(case.config.replace(protection=protection), case.victim, 1), case.scenario.steps
    )


@pytest.mark.parametrize("name", SHORT_SCENARIOS)
def test_protected_outcome(name):
    case, scenario_run = run_bundled_scenario(name, protection=True)
    assert (scenario_run.verdict.outcome, scenario_run.verdict.why) == (case.expected, EXPECTED[name][1])


@pytest.mark.parametrize("name", SHORT_SCENARIOS)
def test_unprotected_outcome(name):
    case, scenario_run = run_bundled_scenario(name, protection=False)
    assert scenario_run.verdict.outcome == case.scenario.expect_unprotected
    assert EXPECTED[name][0] in scenario_run.tampered.result.stdout.decode()


def test_replay_across_minor_overflow():
    """Takes millions of cycles, so it runs only the tampered run on the protected SoC."""
    (case,) = prepare_cases([list_scenarios()[LONG_SCENARIO]], {})
    program = get_program(case.victim)
    resolved_steps = TargetResolver(program, case.config.layout.data_bytes, {}).resolve_steps(
        case.scenario.steps
    )
    result = (
        VictimSetup(case.config, case.victim, 1)
        .run(Plan(trials=(translate_steps(resolved_steps, case.config),)))
        .result
    )
    assert result.counters["overflows"] == 1
    assert result.violation == Violation(program.find_symbol("credit").address, "load", "mismatch")
    assert result.stdout == b"credit bought: 1023\n"
