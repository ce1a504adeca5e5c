"""Each module here makes one kind of `Table`."""
