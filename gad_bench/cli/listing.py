"""`gad-bench list`."""

from gad_bench.catalog import descriptions


def list_options() -> None:
    """List the datasets, methods and experiments that ship with gad-bench."""
    for group in ("dataset", "method", "experiment"):
        options = descriptions(group)
        width = max(map(len, options))
        print(f"{group}=", *(f"  {name:{width}}  {text}" for name, text in options.items()), "", sep="\n")
