_target_: trafficlab.controllers.single.Single
base:
  _target_: trafficlab.controllers.max_pressure.MaxPressure
