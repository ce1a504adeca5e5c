from gad_bench.cli import main

main()
