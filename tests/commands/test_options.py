"""No command silently ignores an option. The options are read from the parsers, so a new one is covered."""

import argparse

import pytest

from liteseal import cli
from liteseal.options.config import CONFIG_FLAGS, build_config
from liteseal.soc.export import CORES
from liteseal.support.errors import InputError
from tests.released.surface import PASS_THROUGH_COMMANDS, get_parser

COMMANDS = [name for name in cli.COMMANDS if name not in PASS_THROUGH_COMMANDS]
SAMPLE_VALUES = ("1", "2", "A=1", "B=2", "0a", "0b")
SOC = " ".join(CONFIG_FLAGS)
OWNER = "--trust --boot-key --device-secret --min-version --flash-size"
# The command line of each mode that uses only some of its command's options, and those options.
MODES = {
    "attack --list": "",
    "bench --list": "--suite --set --only --size --seed --env",
    "bench --linux": f"{SOC} --only --size --seed --max-cycles --out --force --jobs --scheduler --fresh",
    "bench . --list": f"{SOC} --sdram-module --script --only --write-suite --dir --cflags --env --max-cycles "
    "--fresh --out --prepare --jobs",
    "cache show": "",
    "image --inspect image.bin": "--trust --boot-key --min-version",
    "linux --out boot.elf": f"{SOC} --command --shell --file --kernel --initramfs --append --force",
    "run p.c --sim renode": f"{SOC} --seed --dir --env --max-cycles --stats --gdb --out --inject --force",
    "run p.c --bios": f"{SOC} --sim --seed --sdram-module --env",
    "run --flash image.bin": f"{SOC} {OWNER} --sim --seed --sdram-module --bios --max-cycles --stats --trace "
    "--force --real-uart --flash-state --symbols --gdb --profile --dump",
    "run --flash image.bin --bios": f"{SOC} {OWNER} --sim --seed --sdram-module",
    "soak --injections 1": "--seed --jobs --scheduler --fresh",
    "export sm3": "--name --out --force",
    "export trng": "--name --out --force",
    "export aes": "--name --out --force --lanes --stages",
    "export multiplier": "--name --out --force --digit-bits",
    "export ghash": "--name --out --force --lanes --multipliers --digit-bits",
    "export gcm": "--name --out --force --lanes --multipliers --digit-bits --tag-bits --stages",
    "export sm2": "--name --out --force --sm2",
    "export sm4": "--name --out --force --sm4-rounds",
    "export ascon": "--name --out --force --ascon-rounds",
}


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def list_options(command):
    actions = get_parser(*command.split())._actions
    return [action for action in actions if action.option_strings and action.dest != "help"]


def generate_occurrences(action):
    """Yield valid occurrences of the option `action`, each with another value."""
    flag = action.option_strings[0]
    if action.nargs == 0:
        yield from action.option_strings if isinstance(action, argparse.BooleanOptionalAction) else [flag]
        return
    for value in action.choices or SAMPLE_VALUES:
        try:
            (action.type or str)(str(value))
        except ValueError, argparse.ArgumentTypeError:
            continue
        yield f"{flag}={value}"


@pytest.mark.parametrize("command", COMMANDS)
def test_repeated_option_is_rejected_or_accumulated(command):
    positionals = ["a", "b"] if command == "compare" else []
    for action in list_options(command):
        occurrences = list(generate_occurrences(action))[:2]
        if action.nargs == 0 and len(occurrences) == 1:
            continue
        assert len(occurrences) == 2, f"add values of {action.option_strings[0]} to SAMPLE_VALUES"
        parser = get_parser(*command.split())
        if isinstance(action, argparse._AppendAction):
            assert len(getattr(parser.parse_args([*positionals, *occurrences]), action.dest)) == 2
        else:
            with pytest.raises(InputError, match=f"{action.option_strings[0]} .*once"):
                parser.parse_args([*positionals, *occurrences])


@pytest.mark.parametrize("mode", MODES)
def test_mode_rejects_every_other_option(mode, capsys, tmp_path):
    argv = mode.split()
    accepted_flags = {*argv, *MODES[mode].split()}
    actions = [action for action in list_options(argv[0]) if action.option_strings[0] not in accepted_flags]
    assert actions
    for action in actions:
        flag = action.option_strings[0]
        assert cli.main([*argv, next(generate_occurrences(action))]) == 2, flag
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("error: ") and flag in line
    assert not list(tmp_path.iterdir())


def test_modes_include_every_stand_alone_core():
    assert {core for core in CORES if f"export {core}" not in MODES} == {"cache", "engine", "memory"}


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("attack --passive --max-cycles 9", "--max-cycles is for scenarios"),
        ("attack --campaign 2 --seed 1 --export 1 --passive", "--passive cannot be used with --export"),
        ("attack --campaign 2 --suite s.toml --size tiny", "--size is for the bundled workloads"),
        ("attack --list spoofing", "takes no SCENARIO"),
        ("bench p.c --size tiny", "--size applies only to the bundled workloads"),
        ("bench --tag-cache 0 --compare-tag-cache", "--compare-tag-cache needs"),
        ("bench --jobs 1 --scheduler unused", "not allowed with argument --jobs"),
        ("build --board ulx3s --until verilog --seed 2", "--seed is for the placer"),
        ("build --board arty --seed 2", "--seed is for the placer"),
        ("cc --cpu imac --cpu=full p.c", "--cpu is repeated"),
        ("cores --only sm3 --sm4-rounds 4", "--sm4-rounds is for the sm4 core"),
        ("cores --vectors . --no-area", "--no-area cannot be used with --vectors"),
        ("export engine --protection off", "--protection does not apply to engine"),
        ("export memory --cpu imac", "--cpu does not apply to memory"),
        ("linux --cflags=-O3", "--cflags needs a C source"),
        ("run --bios --env A=1", "are for a PROGRAM"),
        ("run p.c --env A=1 --env A=2", "A is repeated with another value"),
        ("run p.c --seed=-1", "invalid seed '-1': must be from 0 to 2^64 - 1"),
        ("soak --latency --cpu imac", "--cpu"),
    ],
)
def test_inapplicable_option_is_rejected(command_line, message, capsys):
    assert cli.main(command_line.split()) == 2
    assert message in capsys.readouterr().err


def test_option_repeated_with_same_value_is_accepted():
    assert get_parser("run").parse_args(["--seed", "3", "--seed=3"]).seed == 3


@pytest.mark.parametrize(
    ("options", "renode", "warning"),
    [
        ("--lanes 2 --sm2 fast", False, ""),
        ("--lanes 2 --protection off", False, "warning: --lanes has no effect with --protection off\n"),
        ("--sm2 fast --accelerators sm3", False, "warning: --sm2 has no effect without the sm2 core\n"),
        ("--ways 2 --dram 8M", True, "warning: --ways has no effect in Renode\n"),
    ],
)
def test_option_of_absent_hardware_prints_warning(options, renode, warning, capsys):
    build_config(get_parser("run").parse_args(options.split()), renode=renode)
    assert capsys.readouterr().err == warning
