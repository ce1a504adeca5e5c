# Windows API calls of eight kinds of malware, for classifiers (Mal-API-2019's 808-file subset)
_target_: gad_bench.data.traces.load_malapi
max_calls: 5000  # of each trace; null for all, up to 1.5 million
normal: null  # none is benign: name a class to run a detector
