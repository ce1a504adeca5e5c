# Your own labelled API-call traces: dataset.path=PATH, and dataset.normal=LABEL for a detector
_target_: gad_bench.data.traces.load_traces
path: ???
normal: null  # every other class is anomalous
anomaly: null  # with neither, the smallest class
name: null  # the file's name
