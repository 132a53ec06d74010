"""The effect of each action and trigger. The victim prints the bytes that it reads from DRAM."""

import pytest

from liteseal.attacks.scenario import Outcome
from liteseal.attacks.targets import StepError
from tests.attacks.helpers import PROTECTED, UNPROTECTED, build_victim, make_step, run_attack

pytestmark = pytest.mark.slow

CLEAN_OUTPUT = "30.0 31.0 32.0 33.0"


@pytest.mark.parametrize(
    ("steps", "first_pass", "second_pass"),
    [
        ([make_step(3, "spoof", "lines+124", xor="01 02 00 00 80")], "30.0 31.201 b2.0 33.0", None),
        ([make_step(3, "spoof", "lines+60", xor="ff", length=69)], "30.ff 31.ff 32.ff 33.0", None),
        (
            [make_step(3, "spoof", "@2-64", xor="40"), make_step(3, "spoof", "@3", xor="80")],
            "30.0 71.0 32.0 b3.0",
            None,
        ),
        ([make_step(3, "relocate", "lines+64", from_="lines", length=128)], "30.0 30.0 31.0 33.0", None),
        (
            [
                make_step(1, "record", "*"),
                make_step({"mark": 9, "nth": 2}, "record", "lines+64"),
                make_step(3, "replay", "lines", length=192),
            ],
            "10.0 21.0 12.0 33.0",
            None,
        ),
        ([make_step(1, "drop", "lines"), make_step(2, "drop", "lines+64")], "30.0 21.0 32.0 33.0", None),
        ([make_step({"write": "lines", "nth": 3}, "drop", "lines")], "20.0 31.0 32.0 33.0", None),
        (
            [make_step({"write": "lines", "nth": 2}, "record", "lines"), make_step(3, "replay", "lines")],
            "20.0 31.0 32.0 33.0",
            None,
        ),
        ([make_step(3, "alias", "lines", with_="lines+128")], "32.0 31.0 32.0 33.0", None),
        # Three of the line's reads were for the stores.
        (
            [make_step({"read": "lines", "nth": 5}, "spoof", "lines", xor="0f")],
            CLEAN_OUTPUT,
            "3f.0 31.0 32.0 33.0",
        ),
        ([make_step(3, "spoof", "lines", xor="0f", in_flight=True)], "3f.0 31.0 32.0 33.0", CLEAN_OUTPUT),
        ([make_step({"cycle": 0}, "spoof", "lines+60", xor="07")], "30.7 31.0 32.0 33.0", None),
    ],
    ids=[
        *(
            "spoof-across-lines",
            "spoof-widened",
            "address-from-mark",
            "relocate-overlapping",
            "latest-record",
        ),
        *("drop-once", "drop-nth-write", "record-nth-write", "alias", "nth-read", "in-flight", "cycle"),
    ],
)
def test_steps_modify_dram(steps, first_pass, second_pass):
    scenario_run = run_attack(UNPROTECTED, build_victim("lines"), *steps)
    assert scenario_run.clean.result.stdout.decode() == f"{CLEAN_OUTPUT} \n" * 2
    assert scenario_run.tampered.result.stdout.decode() == f"{first_pass} \n{second_pass or first_pass} \n"


def test_aliased_write_reaches_other_line():
    steps = make_step(2, "alias", "lines", with_="lines+64"), make_step(2, "drop", "lines+64")
    assert run_attack(UNPROTECTED, build_victim("lines"), *steps).tampered.result.stdout.startswith(
        b"30.0 30.0 32.0"
    )


def test_read_count_matches_on_both_socs():
    scenario_run = run_attack(
        PROTECTED, build_victim("lines"), make_step({"read": "lines", "nth": 5}, "spoof", "lines", xor="0f")
    )
    assert scenario_run.verdict.outcome == Outcome.DETECTED
    assert scenario_run.tampered.result.stdout.decode() == f"{CLEAN_OUTPUT} \n"


def test_record_after_write_includes_tag():
    record = make_step({"write": "lines", "nth": 3}, "record", "lines", parts=["data", "tag"])
    scenario_run = run_attack(PROTECTED, build_victim("lines"), record, make_step(3, "replay", "lines"))
    assert (scenario_run.verdict.outcome, scenario_run.verdict.why) == (Outcome.HARMLESS, "no byte changed")


def test_unread_line_is_harmless():
    scenario_run = run_attack(PROTECTED, build_victim("lines"), make_step(3, "spoof", "0x40800000", xor="01"))
    assert (scenario_run.verdict.outcome, scenario_run.verdict.why) == (Outcome.HARMLESS, "never read")


@pytest.mark.parametrize(
    ("steps", "index", "cause"),
    [
        ([make_step(1, "record", "lines"), make_step(7, "replay", "lines")], 1, "never fired.*mark 7"),
        (
            [make_step(3, "spoof", "lines", xor="01"), make_step({"cycle": 10**7}, "reset")],
            1,
            "never fired.*cycle",
        ),
        ([make_step(1, "replay", "lines"), make_step(2, "record", "lines")], 0, "no record of it before"),
        ([make_step(9, "spoof", "@9", xor="01")], 0, "liteseal_mark_at"),
    ],
)
def test_ineffective_step_raises(steps, index, cause):
    with pytest.raises(StepError, match=cause) as raised:
        run_attack(UNPROTECTED, build_victim("lines"), *steps)
    assert raised.value.index == index


def test_step_after_trap_need_not_fire():
    scenario_run = run_attack(
        PROTECTED,
        build_victim("lines"),
        make_step(1, "spoof", "lines", xor="01"),
        make_step(3, "record", "lines"),
    )
    assert (scenario_run.verdict.outcome, scenario_run.tampered.fired_steps) == (Outcome.DETECTED, {0})
