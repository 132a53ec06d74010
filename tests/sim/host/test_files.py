"""The simulated program can access only the allowed directories."""

import pytest

from liteseal.sim import verilator
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from tests.firmware import samples

pytestmark = pytest.mark.slow


@pytest.fixture
def tree(tmp_path):
    for name in ("work/own", "work/sub/inner", "work-too/file", "outside/secret", "shelf/book", "extra/file"):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text("original")
    links = {"out": "../outside", "secret": tmp_path / "outside/secret", "dangling": "../outside/new"}
    for name, target in (links | {"in": "sub", "loop": "loop"}).items():
        (tmp_path / "work" / name).symlink_to(target)
    return tmp_path


def read_files(directory):
    return {
        path: path.read_text() for path in directory.rglob("*") if path.is_file() and not path.is_symlink()
    }


def run_steps(tree, steps, **options):
    """Run `steps`, each an action and a path, and return `(step, outcome)` pairs."""
    arguments = tuple(word for step in steps for word in step.split(" ", 1))
    directories = {"cwd": tree / "work", "dirs": (tree / "extra",), "read_dirs": (tree / "shelf",)}
    result = verilator.run(
        SoCConfig(), Run(samples.compile_sample("paths"), args=arguments, **directories | options)
    )
    return list(zip(steps, result.stdout.decode().split(), strict=True))


def test_paths_outside_sandbox_are_denied(tree):
    before = read_files(tree)
    steps = [
        *(
            "r ../outside/secret",
            "r sub/../../outside/secret",
            f"r {tree}/outside/secret",
            "r ../work-too/file",
        ),
        *("r out/secret", "r secret", "r in/../../outside/secret", "r out/../outside/secret"),
        *("w secret", "w dangling", "a out/new", "w ../new", "w ../shelf/book", "w ../shelf/new"),
        *(
            "stat ../outside/secret",
            "stat ../outside/absent",
            "stat ../absent/absent",
            "stat secret",
            "stat ..",
        ),
        *("remove out/secret", "remove ../shelf/book", "remove ../work", "take ../outside/secret"),
        *("take ../extra", "give ../outside/own", "give out/own", "mkdir ../made", "mkdir out/made"),
        *("chdir ..", "chdir out"),
        *("chmod secret", "chmod ../shelf/book", "touch secret", "touch ../shelf/book"),
    ]
    assert run_steps(tree, steps) == [(step, "denied") for step in steps]
    assert run_steps(tree, ["fchmod ../shelf/book"]) == [("fchmod ../shelf/book", "failed")]
    assert read_files(tree) == before


def test_path_through_outside_directory_is_denied(tree):
    (tree / "way-back").symlink_to("work")
    prefixes = ("../outside/..", "../absent/..", "../outside/secret/../..", "out/..", "../way-back/..")
    steps = [f"{action} {prefix}/work/own" for prefix in prefixes for action in ("r", "stat", "remove")]
    assert run_steps(tree, steps) == [(step, "denied") for step in steps]


def test_allowed_directory_is_accessible_through_its_symlinks(tree, monkeypatch):
    for name, target in {"named": "outside/hop", "outside/hop": "../extra", "here": "work"}.items():
        (tree / name).symlink_to(target)
    monkeypatch.setenv("PWD", str(tree / "here"))
    expected_outcomes = [
        ("r ../named/file", "ok"),
        (f"r {tree}/here/own", "ok"),
        ("r ../outside/secret", "denied"),
    ]
    assert (
        run_steps(tree, [step for step, _ in expected_outcomes], dirs=(tree / "named",)) == expected_outcomes
    )


def test_equivalent_paths_inside_sandbox_are_allowed(tree):
    steps_by_outcome = {
        "ok": [
            *("r in/inner", "r ../work/own", f"r {tree}/work/own", "r ./sub//inner", "r ../shelf/book"),
            *("w ../extra/new file", "w /dev/null", "mkdir made/", "remove secret", "chdir in", "a ../own"),
        ],
        "failed": ["r absent", "r ../loop", "r inner/", "w absent/new", "r absent/../inner"],
    }
    expected_outcomes = [(step, outcome) for outcome, steps in steps_by_outcome.items() for step in steps]
    assert run_steps(tree, [step for step, _ in expected_outcomes]) == expected_outcomes
    assert (tree / "work/own").read_text() == "originalwritten"
    assert (tree / "extra/new file").read_text() == "written"
    assert (tree / "outside/secret").exists() and not (tree / "work/secret").is_symlink()


def test_private_writes_do_not_reach_host(tree):
    before = read_files(tree)
    expected_outcomes = [
        (step, "ok") for step in ("w new", "r new", "a own", "give moved", "r moved", "remove sub/inner")
    ]
    expected_outcomes += [("r own", "failed"), ("stat sub/inner", "failed")]
    assert run_steps(tree, [step for step, _ in expected_outcomes], private_writes=True) == expected_outcomes
    assert read_files(tree) == before
