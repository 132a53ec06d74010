"""`liteseal load` programs a board with the bitstream that `liteseal build` made."""

from pathlib import Path

from liteseal.boards.catalog import BOARDS, find_board
from liteseal.boards.flow import REPORT_FILE
from liteseal.boards.load import load_bitstream, read_build
from liteseal.cli import CommandParser
from liteseal.options.boot import add_owner_options, build_owner, has_owner_options
from liteseal.support.errors import InputError


def main(argv: list[str]) -> int:
    parser = CommandParser("load")
    parser.epilog = "Other options, such as --cable or --verify, and all after --, go to openFPGALoader."
    parser.add_argument("--board", metavar="|".join(BOARDS), help="default: the only one that is built")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where it was built (default: build/BOARD)")
    parser.add_argument("--flash", action="store_true", help="write the flash, to persist across power-off")
    parser.add_argument("--image", type=Path, metavar="FILE", help="with --flash: the program that it boots")
    add_owner_options(parser)
    end = argv.index("--") if "--" in argv else len(argv)
    arguments, loader_options = parser.parse_known_args(argv[:end])
    board = None if arguments.board is None else find_board(arguments.board)
    build_directory = arguments.out or Path("build", board.name if board else _find_only_built_board())
    owner = None
    if has_owner_options(arguments):
        built_owner = read_build(build_directory, board).owner
        owner = build_owner(arguments, built_owner.to_owner() if built_owner else None)
    loader_options += argv[end + 1 :]
    load_bitstream(
        build_directory,
        board,
        flash=arguments.flash,
        options=loader_options,
        owner=owner,
        image=arguments.image,
    )
    return 0


def _find_only_built_board() -> str:
    built_boards = [name for name in BOARDS if Path("build", name, REPORT_FILE).exists()]
    if len(built_boards) != 1:
        raise InputError(f"--board is required: choose from {', '.join(built_boards or BOARDS)}")
    return built_boards[0]
