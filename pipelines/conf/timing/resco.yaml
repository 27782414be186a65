# The timing of the RESCO benchmark, whatever the network's own programs say.
name: resco
min_green_s: 7.0
yellow_s: 3.0
all_red_s: 0.0
keep_program_clearances: false
