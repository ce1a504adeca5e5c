# Windows API calls of benign files and malware (MalbehavD-V1)
_target_: gad_bench.data.traces.load_malbehavd
normal: 0
