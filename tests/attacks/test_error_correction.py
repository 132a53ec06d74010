"""Error correction and scrubbing in the whole SoC: the firmware interface, scenarios and the fault study."""

import dataclasses

import pytest

from liteseal.attacks.faults import report
from liteseal.attacks.faults.results import FaultResults, FaultTrialResult, SoCFaultResult
from liteseal.attacks.faults.study import FaultStudy
from liteseal.attacks.lab import prepare_cases, run_scenario
from liteseal.attacks.plan import Plan
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import VICTIMS_DIRECTORY, Outcome, list_scenarios, read_scenario
from liteseal.attacks.victim import build_bundled_victim, get_program
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.runs import Violation
from liteseal.sim.stats import RunStats
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.reports.report import write_report
from tests.attacks.helpers import PROTECTED, build_victim, make_step, run_attack

ECC_CONFIG = PROTECTED.replace(correction=True, scrub=True)
SPOOF_SCENARIOS = [
    name
    for name, path in list_scenarios().items()
    if any(s.do == "spoof" for s in read_scenario(path).value.steps)
]


@pytest.mark.variants
def test_firmware_reads_correction_registers_and_interrupt():
    steps = (
        make_step(1, "spoof", "loaded", xor="ff"),
        make_step(2, "spoof", "unread", xor="10", parts=["tag"]),
    )
    result = run_attack(ECC_CONFIG, build_victim("error_correction"), *steps).tampered.result
    assert result.stdout == b"42\n1 1 1\n2 2 1\n"
    assert RunStats.from_result(result, ECC_CONFIG, "verilator", 1).corrections == 2


@pytest.mark.variants
def test_scrubber_detects_tampering_in_unread_line():
    program = build_victim("error_correction")
    result = run_attack(ECC_CONFIG, program, make_step(2, "spoof", "unread", xor="01 01")).tampered.result
    assert result.violation == Violation(
        get_program(program).find_symbol("unread").address, "patrol", "mismatch"
    )
    assert result.exit == 135


@pytest.mark.variants
def test_firmware_reports_missing_correction():
    assert (
        VictimSetup(PROTECTED, build_victim("error_correction"), 1).run_clean(Plan()).observed.result.stdout
        == b"-2 0 0\n"
    )


@pytest.mark.variants
@pytest.mark.parametrize("name", [*SPOOF_SCENARIOS, "relocation", "replay"])
def test_catalogue_outcomes_with_correction(name):
    (case,) = prepare_cases([list_scenarios()[name]], {"correction": "on", "scrub": "on"})
    verdict = run_scenario(VictimSetup(case.config, case.victim, 1), case.scenario.steps).verdict
    assert verdict.outcome == case.expected
    assert (verdict.why == "corrected") == bool(case.scenario.expect_correction)


@pytest.mark.variants
def test_correction_and_scrubbing_survive_fatal_flips(tmp_path):
    elf = compile_program(["archive.c"], ["-DSTEPS_A_DAY=100"], cwd=VICTIMS_DIRECTORY).read_bytes()
    short_victim = dataclasses.replace(build_bundled_victim("archive"), elf=elf)
    study = FaultStudy(PROTECTED, short_victim, rate=30, trial_count=2, seed=1, max_cycles=10**6)
    results = study.run(Runner(jobs=1), ("neither", "correction and patrol"))
    plain_soc, scrubbed_soc = results.socs
    assert (plain_soc.count_outcomes(Outcome.DETECTED), scrubbed_soc.count_outcomes(Outcome.HARMLESS)) == (
        2,
        2,
    )
    assert all(0 < trial.corrections <= trial.flips for trial in scrubbed_soc.lives)
    write_report(report.build_report(results), tmp_path)
    assert FaultResults.model_validate_json((tmp_path / "results.json").read_text()) == results
    assert "correction and patrol" in (tmp_path / "report.html").read_text()


def test_mean_cycles_to_lock_includes_surviving_trials():
    def make_soc_result(*trial_ends):
        trials = [
            FaultTrialResult(outcome=outcome, cycles=cycles, flips=0, corrections=0)
            for outcome, cycles in trial_ends
        ]
        return SoCFaultResult(name="", clean_cycles=100, lives=trials)

    assert make_soc_result((Outcome.DETECTED, 20), (Outcome.HARMLESS, 100)).mean_cycles_to_lock == 120
    assert make_soc_result((Outcome.HARMLESS, 100)).mean_cycles_to_lock is None


@pytest.mark.parametrize("option", ["--rate=0", "--rate=nan", "--lives=0", "--cflags=-O3", "--scrub=on"])
def test_faults_command_rejects_invalid_options(cli, option):
    process = cli("faults", option)
    assert (process.returncode, process.stderr.count(b"\n")) == (2, 1)
    assert option.split("=")[0].encode() in process.stderr


@pytest.mark.parametrize("changes", [{"tag_bits": 64}, {"tag_bits": 96}, {"scheme": "authenticated"}])
def test_correction_requires_full_tag_and_sealed_scheme(changes):
    with pytest.raises(InputError, match="--correction"):
        SoCConfig(correction=True, **changes)


def test_baseline_ignores_correction_options():
    assert ECC_CONFIG.replace(protection=False).memory == PROTECTED.replace(protection=False).memory
