# Hourly sensor readings of a simulated water network, with seven attacks (BATADAL)
_target_: gad_bench.data.batadal.load_batadal
task: monitoring
settings:
  topomad_epochs: 40  # a year of data: 150 epochs would take about four times as long
