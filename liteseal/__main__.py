import sys

from liteseal.cli import main

sys.exit(main())
