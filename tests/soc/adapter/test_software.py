"""Selection of libc for each LiteX and picolibc layout. test_end_to_end.py runs the real build."""

from types import SimpleNamespace

import pytest

from liteseal.soc.adapter import software


@pytest.mark.parametrize(
    "litex_include, picolibc_include, is_overridden",
    [
        ("newlib/libc/tinystdio", "newlib/libc/tinystdio", False),
        ("libc/include", "libc/include", False),
        ("libc/include", "newlib/libc/tinystdio", True),
    ],
)
def test_libc_is_overridden_only_for_old_picolibc(
    litex_include, picolibc_include, is_overridden, tmp_path, monkeypatch
):
    (tmp_path / "pythondata_software_picolibc/data" / picolibc_include).mkdir(parents=True)
    (tmp_path / "litex/soc/software").mkdir(parents=True)
    (tmp_path / "litex/soc/software/common.mak").write_text(
        f"INCLUDES = -I$(PICOLIBC_DIRECTORY)/{litex_include}"
    )
    monkeypatch.setattr(software, "find_package_directory", tmp_path.joinpath)
    builder = SimpleNamespace(software_packages=[("libc", "litex_libc"), ("libbase", "base")])

    software.select_libc(builder)
    assert builder.software_packages == [
        ("libc", str(software.LIBC_DIRECTORY) if is_overridden else "litex_libc"),
        ("libbase", "base"),
    ]
    assert any(flag.endswith("tinystdio") for flag in software.get_libc_flags()) == is_overridden
