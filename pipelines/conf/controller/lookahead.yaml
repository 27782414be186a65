_target_: trafficlab.controllers.lookahead.Lookahead
