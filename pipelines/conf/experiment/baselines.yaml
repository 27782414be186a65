# @package _global_
# Every controller that needs neither a model nor training. Add network=... for another network.
hydra:
  sweeper:
    params:
      controller: native,fixed,actuated,mp,lookahead
      seed: range(0,10)
