"""Edge cases of `liteseal.api`. The example in docs/reference/python.md covers the main paths."""

import pytest

from liteseal import api


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.run("absent.c"), "no such file"),
        (lambda: api.run("a.c", cflags="-O3"), "list of strings"),
        (lambda: api.run("a.c", simulator="spike"), "choose from verilator, renode"),
        (lambda: api.study(["sha2"]), "sha1"),
        (lambda: api.attack("spoofin"), "spoofin"),
    ],
)
def test_invalid_input_error_names_cause(call, cause):
    with pytest.raises(api.InputError, match=cause):
        call()


@pytest.mark.slow
def test_run_passes_environment_and_stops_at_cycle_limit(tmp_path):
    (tmp_path / "a.c").write_text(
        '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(getenv("WORD")); for (;;); }\n'
    )
    result = api.run(tmp_path / "a.c", environment={"WORD": "a=b"}, max_cycles=30_000)
    assert (result.ending, result.exit, result.stdout) == (api.Ending.LIMIT, 124, b"a=b\n")
