"""`make bench`: runs `main()` of every bench_NAME.py here, or of the NAMEs given."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    names = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
    for name in sys.argv[1:] or names:
        print(f"== {name}", flush=True)
        import_module(f"tests.speed.bench_{name}").main()
