_target_: trafficlab.controllers.team.Team
base:
  _target_: trafficlab.controllers.lookahead.Lookahead
