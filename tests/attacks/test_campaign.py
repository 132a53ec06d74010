"""A short campaign, and the equivalence of snapshot runs and runs from reset."""

from dataclasses import replace

import pytest

from liteseal.attacks.campaign import Campaign
from liteseal.attacks.export import export_injection
from liteseal.attacks.injections import ACTION_WEIGHTS
from liteseal.attacks.lab import prepare_cases, run_scenario
from liteseal.attacks.outcomes import Verdict
from liteseal.attacks.report import AttackReport
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import Outcome
from liteseal.attacks.victim import CAMPAIGN_VICTIMS, build_bundled_victim
from liteseal.sim.jobs.runner import Runner
from tests.attacks.helpers import PROTECTED, UNPROTECTED

pytestmark = pytest.mark.slow

SEED, INJECTIONS = 7, 100


@pytest.fixture(scope="module")
def campaign():
    victims = [build_bundled_victim(name) for name in CAMPAIGN_VICTIMS]
    return Campaign(victims, PROTECTED, SEED, Runner(jobs=1, fresh=True, quiet=True))


@pytest.fixture(scope="module")
def result(campaign):
    return campaign.run(range(INJECTIONS))


def test_no_injection_corrupts_protected_soc(result):
    assert max(result.victim_cycles.values()) < 50_000
    assert result.protected.counts["corrupted"] == 0
    assert result.protected.counts["detected"] == len(result.protected.latencies) > INJECTIONS / 2
    assert result.unprotected.counts["detected"] == 0
    assert result.unprotected.counts["corrupted"] > INJECTIONS / 4


def test_injection_depends_only_on_seed_and_number(campaign, result):
    assert campaign.generate_injection(42).steps == result.injections[42].steps
    assert len({str(injection.steps) for injection in result.injections}) == INJECTIONS


@pytest.mark.parametrize("action", ACTION_WEIGHTS)
def test_exported_injection_reproduces_without_snapshot(result, tmp_path, action):
    injection, *verdicts = next(row for row in result.iter_rows() if row[0].steps[-1].do == action)
    path = export_injection(
        injection, tuple(verdict.outcome for verdict in verdicts), PROTECTED, SEED, tmp_path
    )
    (case,) = prepare_cases([path], {})
    setups = [VictimSetup(config, case.victim, case.scenario.seed) for config in (PROTECTED, UNPROTECTED)]
    assert [run_scenario(setup, case.scenario.steps).verdict for setup in setups] == verdicts


def test_escape_fails_campaign(result):
    assert AttackReport(PROTECTED, SEED, campaign=result).list_failures() == []
    verdicts = [*result.protected.verdicts[:-1], Verdict(Outcome.CORRUPTED, "hang")]
    escaped_result = replace(result, protected=replace(result.protected, verdicts=verdicts))
    assert "first number 99" in AttackReport(PROTECTED, SEED, campaign=escaped_result).list_failures()[0]
